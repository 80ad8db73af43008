"""Letta's Agent File, in both generations."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from chat.imports.files import File
from chat.imports.jsonfiles import embedded
from chat.imports.readers.values import (
    Json,
    array,
    broken,
    mapping,
    moment,
    objects,
    paragraphs,
    sortable,
    spoken,
    text,
)
from chat.imports.records import (
    AgentRecord,
    BlockRecord,
    ConversationRecord,
    FileRecord,
    MessageRecord,
    Note,
    NotesRecord,
    Reason,
    Record,
    Skipped,
)

_BOILERPLATE = re.compile(r"<base_instructions>|You are (?:Letta|MemGPT)|core_memory_append|archival_memory_search")
_NOTICES = ("login", "heartbeat", "system_alert", "system_message")


def claims(item: Any) -> bool:
    found = mapping(item)
    return isinstance(found.get("agents"), list) or "core_memory" in found or bool(text(found.get("agent_type")))


def read(items: Iterable[Any], file: File) -> Iterator[Record]:
    for number, item in enumerate(items, 1):
        if not claims(item):
            yield broken(file.name, number)
            continue
        shared = {text(block.get("id")): block for block in objects(item.get("blocks"))}
        for agent in objects(item["agents"]) if isinstance(item.get("agents"), list) else [item]:
            blocks = [shared[id] for id in map(text, array(agent.get("block_ids"))) if id in shared]
            blocks += objects(agent.get("core_memory")) + objects(agent.get("memory_blocks"))
            yield from _agent(agent, blocks, file)
        tools = (text(tool.get("name")) for tool in objects(item.get("tools")) if tool.get("source_code"))
        yield from (Skipped(Reason.SCRIPT, name) for name in tools)


def _agent(found: Json, blocks: list[Json], file: File) -> Iterator[Record]:
    agent = AgentRecord(text(found.get("name")) or file.stem, description=text(found.get("description")))
    if found.get("agent_type") == "sleeptime_agent":
        yield Skipped(Reason.BUILT_IN, agent.name)
        return
    yield agent
    system = text(found.get("system"))
    yield Skipped(Reason.SETTINGS, "system") if _BOILERPLATE.search(system) else FileRecord(agent, "AGENTS.md", system)

    notes = []
    for block in blocks:
        label, value = text(block.get("label")), text(block.get("value"))
        if label in ("persona", "human"):
            yield BlockRecord(agent, label, value)
        else:
            notes.append(Note(value, label))
    yield NotesRecord(agent, notes)

    messages = [
        MessageRecord(message["role"], words, moment(message.get("created_at")))
        for message in _in_order(objects(found.get("messages")))
        if (words := _words(message))
    ]
    if messages:
        yield ConversationRecord(agent, messages)


def _in_order(messages: list[Json]) -> list[Json]:
    """Files can be shuffled. A message without a time stays behind the one before it."""
    at = 0.0
    times = [at := sortable(message.get("created_at")) or at for message in messages]
    return [message for _time, message in sorted(zip(times, messages, strict=True), key=lambda pair: pair[0])]


def _words(message: Json) -> str:
    content = spoken(message.get("content") or message.get("text"))
    if message.get("role") == "user":
        envelope = mapping(embedded(content))
        if envelope.get("type") == "user_message":
            return spoken(envelope.get("message"))
        return "" if envelope.get("type") in _NOTICES else content
    if message.get("role") != "assistant":
        return ""
    # Beside a tool call, the content is the agent's private reasoning.
    calls = [mapping(call.get("function")) for call in objects(message.get("tool_calls"))]
    sent = (call.get("arguments") for call in calls if call.get("name") == "send_message")
    said = ((mapping(arguments) or mapping(embedded(text(arguments)))).get("message") for arguments in sent)
    return paragraphs(said) if calls else content
