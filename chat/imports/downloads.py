"""The ways out for one agent or for the profiles, in forms that other programs and our own import read."""

import base64
import io
import json
import zipfile
from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponse
from django.utils.text import slugify
from PIL import Image, PngImagePlugin

from chat.imports.readers import workspace
from identities.access import usable_agent
from identities.agents import paths
from identities.agents.files import files_of
from identities.lore.exchange import character_book
from identities.lore.services import books_of
from identities.models import Agent, Avatar, Profile
from identities.profiles import user_md
from identities.profiles.services import profile_of
from memory.blocks import block_of
from memory.notes import notes_of
from memory.workspace import memory_md
from multimind.accounts.models import User
from multimind.versions.reading import load
from multimind.web.downloads import file_response


def identities_json(user: User) -> HttpResponse:
    """The person's profiles as `{agent name: fields}`. Agents that share a name are told apart by a number."""
    identities: dict[str, dict[str, str]] = {}
    profiles = Profile.objects.filter(user=user).select_related("agent").order_by("agent__created_at")
    for profile in load(profiles):
        if profile.agent and profile.current.fields:
            name, number = profile.agent.name, 1
            while name in identities:
                name = f"{profile.agent.name} ({(number := number + 1)})"
            identities[name] = profile.current.fields
    return file_response(_json(identities), "identities.json", "application/json")


def workspace_zip(user: User, agent: Agent) -> HttpResponse:
    """The agent's files, with this person's own `USER.md` and `MEMORY.md`."""
    fields, notes = profile_of(user, agent).current.fields, notes_of(user, agent).fields
    details = {name: getattr(agent, name) for name in ("name", "description", "emoji", "greeting")}
    contents: dict[str, str | bytes] = {file.path: file.current.text for file in files_of(agent)}
    extras: dict[str, str | bytes] = {
        workspace.DETAILS: _json(details),
        workspace.PERSONA: block_of("persona", user=user, agent=agent).current.text,
        user_md.PATH: user_md.render(fields, chinese=user.language == "zh-hans") if fields else "",
        memory_md.PATH: memory_md.render(notes) if notes else "",
        "avatar.png": _avatar(agent),
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in (contents | {path: content for path, content in extras.items() if content}).items():
            archive.writestr(f"{_stem(agent)}/{path}", content)
    return file_response(buffer.getvalue(), f"{_stem(agent)}.zip", "application/zip")


def card_json(user: User, agent: Agent) -> HttpResponse:
    """A V2 character card, which every program that knows cards can read. It holds no profile and no notes."""
    files = {file.path: file.current.text.strip() for file in files_of(agent)}
    postscript = files.pop(paths.POSTSCRIPT, "")
    texts = [text for path, text in files.items() if paths.is_sent(path)]
    unused = ("scenario", "mes_example", "system_prompt", "creator", "character_version")
    data: dict[str, Any] = {
        "name": agent.name,
        "description": "\n\n".join(filter(None, texts)),
        "personality": block_of("persona", user=user, agent=agent).current.text,
        "first_mes": agent.greeting,
        "creator_notes": agent.description,
        **dict.fromkeys(unused, ""),
        "post_history_instructions": postscript,
        "alternate_greetings": [text for path, text in files.items() if paths.greeting_number(path)],
        "tags": [],
        "extensions": {},
    }
    if books := [stored.book for stored in books_of(agent)]:
        data["character_book"] = character_book(agent.name, books)
    card = {"spec": "chara_card_v2", "spec_version": "2.0", "data": data}
    return file_response(_json(card), f"{_stem(agent)}.json", "application/json")


def card_png(user: User, agent: Agent) -> HttpResponse:
    avatar = _avatar(agent)
    picture = Image.open(io.BytesIO(avatar)) if avatar else Image.new("RGB", (400, 600), "slategray")
    chunks = PngImagePlugin.PngInfo()
    chunks.add_text("chara", base64.b64encode(card_json(user, agent).content).decode())
    buffer = io.BytesIO()
    picture.save(buffer, "PNG", pnginfo=chunks)
    return file_response(buffer.getvalue(), f"{_stem(agent)}.png", "image/png")


AGENT_FORMATS: dict[str, Callable[[User, Agent], HttpResponse]] = {
    "workspace": workspace_zip,
    "png": card_png,
    "json": card_json,
}


def agent_download(user: User, agent_id: UUID, format: str) -> HttpResponse:
    if format not in AGENT_FORMATS:
        raise Http404
    return AGENT_FORMATS[format](user, usable_agent(user, agent_id))


def _avatar(agent: Agent) -> bytes:
    return bytes(Avatar.objects.filter(agent=agent).values_list("png", flat=True).first() or b"")


def _stem(agent: Agent) -> str:
    return slugify(agent.name, allow_unicode=True) or "agent"


def _json(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, indent=2).encode() + b"\n"
