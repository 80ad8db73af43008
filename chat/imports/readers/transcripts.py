"""Plain transcripts: OpenClaw's, HelloClaw's and CodeCoder's sessions, and lists of `{role, content}`."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from chat.imports import limits
from chat.imports.files import File
from chat.imports.readers.messages import branch, other_role, spoken, unspoken
from chat.imports.readers.values import Json, broken, identifier, left_out, mapping, moment, objects, paragraphs, text
from chat.imports.records import AgentRecord, ConversationRecord, MessageRecord, Record, SkipReason

_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "ai": "assistant", "bot": "assistant"}
_CHANNEL_WRAPPERS = re.compile(
    r"^[^\n]{0,80}\(untrusted[^)\n]{0,40}\):?\s*```[^`]*```"
    r"|^\[(?:Telegram|WhatsApp|Discord|Slack|Signal|iMessage|Feishu|WebChat) [^\]\n]*\] ?"
    r"|\[message_id: [^\]\n]{0,200}\]",
    re.MULTILINE,
)


def claims(item: Any) -> bool:
    return _is_message(item) or _is_event(item) or any(map(_is_message, _listed(mapping(item))))


def read(items: Iterable[Any], file: File, agent: AgentRecord | None = None) -> Iterator[Record]:
    """Reads a file of transcripts. A file is either one conversation, a message at a time, or whole conversations."""
    if file.size > limits.MAX_TRANSCRIPT_BYTES:
        raise file.too_large(limits.MAX_TRANSCRIPT_BYTES)
    loose: list[Json] = []
    session: Json = {}
    for number, item in enumerate(items, 1):
        if _is_event(item):
            if item["type"] == "session":
                session = item
            elif item["type"] == "message":
                loose.append(_unwrap(item))
                yield from unspoken(mapping(item.get("message")).get("content"))
        elif _is_message(item):
            loose.append(item)
        elif mapping(item).keys() & {"history", "messages", "entries"}:
            current = _current_branch(item)
            yield from left_out(SkipReason.OTHER_VERSION, max(len(_listed(item)) - len(current), 0))
            yield from _conversation(agent or _nameless(), item, current)
        else:
            yield broken(file.name, number)
    if loose or session:
        default = AgentRecord("OpenClaw", "choice") if session else _nameless()
        yield from _conversation(agent or default, session, loose)


def _nameless() -> AgentRecord:
    return AgentRecord(_("Imported"), "choice", key="imported")


def _is_message(item: Any) -> bool:
    return bool(text(mapping(item).get("role"))) and bool(item.keys() & {"content", "items"})


def _is_event(item: Any) -> bool:
    kind = text(mapping(item).get("type"))
    return bool(kind) and "role" not in item and (kind in ("session", "message") or "parentId" in item)


def _unwrap(event: Json) -> Json:
    message = mapping(event.get("message"))
    content = spoken(message.get("content"))
    if message.get("role") == "user":
        content = _CHANNEL_WRAPPERS.sub("", content).strip()
    return message | {"content": content} | {key: event[key] for key in ("id", "timestamp") if event.get(key)}


def _listed(item: Json) -> list[Json]:
    return objects(item.get("history")) or objects(item.get("entries")) or objects(item.get("messages"))


def _current_branch(item: Json) -> list[Json]:
    entries = {identifier(entry.get("id")): entry for entry in objects(item.get("entries"))}
    parents = {id: identifier(entry.get("parent")) for id, entry in entries.items()}
    if not any(parents.values()):
        return _listed(item)
    return [entries[id] for id in branch(parents, identifier(item.get("leaf")), {})]


def _conversation(agent: AgentRecord, about: Json, messages: list[Json]) -> Iterator[Record]:
    shown, zone = [], timezone.get_current_timezone()
    for message in messages:
        if role := _ROLES.get(text(message.get("role")).lower()):
            items = (item.get("text") for item in objects(message.get("items")) if item.get("item") == "text")
            content = spoken(message.get("content")) or paragraphs(items)
            at = moment(message.get("created_at") or message.get("timestamp") or message.get("time"), zone)
            shown.append(MessageRecord(role, content, at, identifier(message.get("id"))))
            steps = [item for item in objects(message.get("items")) if item.get("item") != "text"]
            yield from left_out(SkipReason.WORKINGS, len(steps + objects(message.get("tool_calls"))))
            yield from unspoken(message.get("content"))
        elif spoken(message.get("content")) or message.get("items"):
            yield other_role(text(message.get("role")))
    started = moment(about.get("created_at") or about.get("timestamp"), zone)
    # Short ids, such as 1 or "main", recur in unrelated files.
    source_id = found if len(found := text(about.get("id"))) >= 16 else ""
    yield ConversationRecord(agent, shown, text(about.get("title")), started, source_id)
