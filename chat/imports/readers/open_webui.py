"""Open WebUI's chat export, and the list of memories that its API gives."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from chat.imports.files import File
from chat.imports.readers.messages import branch, other_role, sortable, spoken, unspoken
from chat.imports.readers.values import Json, broken, left_out, mapping, moment, objects, paragraphs, text
from chat.imports.records import (
    AgentRecord,
    ConversationRecord,
    FileRecord,
    MessageRecord,
    Note,
    NotesRecord,
    Record,
    Skipped,
    SkipReason,
)

AGENT = AgentRecord("Open WebUI", "choice")

_MEMORY_KEYS = {"id", "user_id", "content", "created_at", "updated_at", "type", "path", "meta"}
_WORKINGS = re.compile(
    r'<details\s+type="(?:reasoning|tool_calls|code_interpreter)".*?(?:</details>|\Z)|\A<think>.*?</think>', re.DOTALL
)


def claims(item: Any) -> bool:
    return _is_chat(item) or _is_memory(item)


def read(items: Iterable[Any], file: File) -> Iterator[Record]:
    notes: list[Note] = []
    prompts: dict[str, float] = {}
    for number, item in enumerate(items, 1):
        if _is_chat(item):
            chat = mapping(item.get("chat")) or item
            started = item.get("created_at") or chat.get("timestamp")
            if prompt := text(mapping(chat.get("params")).get("system")) or text(chat.get("system")):
                prompts[prompt] = max(prompts.get(prompt, 0), sortable(started))
            title = text(item.get("title")) or text(chat.get("title"))
            source_id = text(item.get("id")) or text(chat.get("id"))
            current = _current_branch(chat)
            yield from _omissions(chat, [message for _id, message in current])
            yield ConversationRecord(AGENT, list(_messages(current)), title, moment(started), source_id)
        elif _is_memory(item):
            notes.append(Note(text(item) or text(mapping(item).get("content"))))
        else:
            yield broken(file.name, number)

    yield NotesRecord(AGENT, notes)
    if prompts:
        *older, newest = sorted(prompts, key=prompts.__getitem__)
        yield FileRecord(AGENT, "AGENTS.md", newest)
        yield from (Skipped(SkipReason.SUPERSEDED) for _prompt in older)


def _is_chat(item: Any) -> bool:
    wrapped = mapping(mapping(item).get("chat"))
    return bool(wrapped.keys() & {"history", "messages"}) or "messages" in mapping(mapping(item).get("history"))


def _is_memory(item: Any) -> bool:
    keys = mapping(item).keys()
    return isinstance(item, str) or ("content" in keys and keys <= _MEMORY_KEYS)


def _current_branch(chat: Json) -> list[tuple[str, Json]]:
    history = mapping(chat.get("history"))
    tree = {id: mapping(message) for id, message in mapping(history.get("messages")).items()}
    parents = {id: text(message.get("parentId")) for id, message in tree.items()}
    times = {id: sortable(message.get("timestamp")) for id, message in tree.items()}
    path = [(id, tree[id]) for id in branch(parents, text(history.get("currentId")), times)]
    return path or [(text(message.get("id")), message) for message in objects(chat.get("messages"))]


def _omissions(chat: Json, current: list[Json]) -> Iterator[Skipped]:
    everything = mapping(mapping(chat.get("history")).get("messages")) or current
    yield from left_out(SkipReason.OTHER_VERSION, len(everything) - len(current))
    for message in current:
        yield from (Skipped(SkipReason.MEDIA, text(file.get("name"))) for file in objects(message.get("files")))
        yield from unspoken(message.get("content"))
        if message.get("role") == "assistant":
            steps = sum(item.get("type") != "message" for item in objects(message.get("output")))
            yield from left_out(SkipReason.WORKINGS, steps or len(_WORKINGS.findall(spoken(message.get("content")))))
        elif message.get("role") != "user":
            yield other_role(text(message.get("role")))


def _messages(current: list[tuple[str, Json]]) -> Iterator[MessageRecord]:
    for id, message in current:
        role, content = message.get("role"), spoken(message.get("content"))
        if role == "assistant":
            said = (item.get("content") for item in objects(message.get("output")) if item.get("type") == "message")
            content = paragraphs(map(spoken, said)) or _WORKINGS.sub("", content).strip()
        if role in ("user", "assistant"):
            yield MessageRecord(role, content, moment(message.get("timestamp")), id)
