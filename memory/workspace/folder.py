"""An agent's folder as one person sees it: its files, and views of their profile and memory."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from django.core.exceptions import PermissionDenied, ValidationError
from django.http import Http404
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from identities import labels
from identities.agents import files, paths
from identities.models import Agent
from identities.profiles import services, user_md
from identities.profiles.fields import canonical
from memory import notes
from memory.blocks import block_of
from memory.models import Block, Event
from memory.workspace import memory_md
from multimind.accounts.models import User
from multimind.versions.models import Author, Entry
from multimind.versions.writing import Writer

LISTED_DAYS = 30
MAX_VIEW_CHARACTERS = 2_000_000

_DAY = re.compile(r"memory/([12]\d{3}-\d\d-\d\d)\.md")


@dataclass(frozen=True)
class WorkspaceFile:
    path: str
    content: str
    version: int
    writable: bool


def is_view(path: str) -> bool:
    """Whether it shows the person's own data rather than the agent's."""
    return path.casefold() in (user_md.PATH.casefold(), memory_md.PATH.casefold()) or bool(_DAY.fullmatch(path))


def paths_of(user: User, agent: Agent) -> list[str]:
    """The paths that the person sees. Earlier days than those listed can be read all the same."""
    own = sorted(agent.files.filter(deleted=False).values_list("path", flat=True), key=paths.order)
    days = {entry.created_at.astimezone(user.zone).date() for entry in notes.notes_of(user, agent).entries}
    days |= {day for day, events in Event.objects.activity(user, agent, LISTED_DAYS).items() if events}
    return [*own, user_md.PATH, memory_md.PATH, *(f"memory/{day}.md" for day in sorted(days)[::-1][:LISTED_DAYS])]


def read(user: User, agent: Agent, path: str) -> WorkspaceFile:
    if path.casefold() == user_md.PATH.casefold():
        profile = services.profile_of(user, agent).current
        text = user_md.render(profile.fields, chinese=(get_language() or "").startswith("zh"))
        return WorkspaceFile(user_md.PATH, text, profile.number, True)
    if path.casefold() == memory_md.PATH.casefold():
        kept = notes.notes_of(user, agent)
        return WorkspaceFile(memory_md.PATH, memory_md.render(kept.fields), kept.number, True)
    if day := _DAY.fullmatch(path):
        return WorkspaceFile(path, _day(user, agent, day[1]), 0, False)
    file = files.file_at(agent, path)
    return WorkspaceFile(file.path, file.current.text, file.version, agent.owner_id == user.pk)


def write(*, user: User, agent: Agent, path: str, content: str, version: int | None = None) -> WorkspaceFile:
    if is_view(path) and len(content) > MAX_VIEW_CHARACTERS:
        message = _("This file holds at most %(limit)d characters.")
        raise ValidationError({"content": message % {"limit": MAX_VIEW_CHARACTERS}})
    if path.casefold() == user_md.PATH.casefold():
        services.profile_save(by=Writer(user), agent=agent, fields=user_md.parse(content), version=version)
    elif path.casefold() == memory_md.PATH.casefold():
        notes.notes_replace(by=Writer(user), agent=agent, notes=memory_md.parse(content), version=version)
    elif is_view(path):
        raise PermissionDenied(_("A day's file is a record. Change the notes in MEMORY.md, or forget what it shows."))
    else:
        files.file_write(by=Writer(user), agent=agent, path=path, content=content, version=version)
    return read(user, agent, path)


def left_out(path: str, content: str) -> list[str]:
    """The lines that saving this would drop. Only `USER.md` and `MEMORY.md` drop any."""
    if len(content) > MAX_VIEW_CHARACTERS:
        return []
    if path.casefold() == user_md.PATH.casefold():
        dropped = labels.left_out(content, user_md.parse(content), name_of=canonical)
    elif path.casefold() == memory_md.PATH.casefold():
        dropped = labels.left_out(content, memory_md.parse(content))
    else:
        return []
    return [line for line in dropped if line.strip().casefold() != f"# {path}".casefold()]


def delete(*, user: User, agent: Agent, path: str) -> None:
    if is_view(path):
        raise ValidationError(_("This file is a view of your profile or memory. Empty it, or forget what it shows."))
    files.file_delete(user=user, agent=agent, path=path)


def _day(user: User, agent: Agent, iso_date: str) -> str:
    try:
        start = datetime.combine(date.fromisoformat(iso_date), time(), user.zone)
    except ValueError:
        raise Http404 from None
    end = start + timedelta(days=1)
    noted = {e.name: e.text for e in notes.notes_of(user, agent).entries if start <= e.created_at < end}
    events = Event.objects.of(user, agent).within(start, end).reverse()
    turns = (f"\n## {event.created_at.astimezone(user.zone):%H:%M}\n\n{event.text}\n" for event in events)
    return memory_md.render(noted, iso_date) + "".join(turns)


def self_written(user: User, agent: Agent) -> list[tuple[str, list[Entry]]]:
    """The lines that the agent wrote into each file and its persona. They may repeat what its owner told it."""
    files.require_owner(user, agent)
    places = {file.path: file.current for file in files.files_of(agent)}
    places[Block.Name.PERSONA.value] = block_of(Block.Name.PERSONA, user=user, agent=agent).current
    found = {
        place: [entry for entry in revision.entries if entry.author == Author.AGENT and entry.text.strip()]
        for place, revision in places.items()
    }
    return [(place, entries) for place, entries in found.items() if entries]
