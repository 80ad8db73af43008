"""Letta's Agent File, in both generations."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

from chat.imports import limits
from chat.imports.files import File, UploadFolder
from chat.imports.jsonfiles import embedded
from chat.imports.readers import skills
from chat.imports.readers.messages import sortable, spoken, unspoken
from chat.imports.readers.values import (
    Json,
    array,
    broken,
    left_out,
    mapping,
    moment,
    objects,
    paragraphs,
    text,
    verbatim,
)
from chat.imports.records import (
    AgentRecord,
    BlockRecord,
    ConversationRecord,
    FileRecord,
    MessageRecord,
    Note,
    NotesRecord,
    Record,
    Skipped,
    SkipReason,
)

STOCK_PROMPT = "prompts/letta-system.md"

_STOCK = re.compile(
    r"<base_instructions>.*?(?:</base_instructions>|\Z)"
    r"|You are (?:Letta|MemGPT), (?:the latest version of|a digital companion).*?"
    r"(?:Base instructions finished\.(?:\s*From now on, you are going to act as your persona\.)?|\Z)",
    re.DOTALL,
)
_BLOCK_OF_LABEL = {"persona": "persona", "soul": "persona", "human": "human", "user": "human", "about_user": "human"}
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
            yield from _agent(agent, blocks, objects(item.get("skills")), file)
        tools = (text(tool.get("name")) for tool in objects(item.get("tools")) if tool.get("source_code"))
        yield from (Skipped(SkipReason.SCRIPT, name) for name in tools)
        yield from (Skipped(SkipReason.MEDIA, text(found.get("file_name"))) for found in objects(item.get("files")))
        servers = objects(item.get("mcp_servers"))
        yield from (Skipped(SkipReason.SETTINGS, text(server.get("server_name"))) for server in servers)


def _agent(found: Json, blocks: list[Json], shared_skills: list[Json], file: File) -> Iterator[Record]:
    agent = AgentRecord(text(found.get("name")) or file.stem, description=text(found.get("description")))
    if found.get("agent_type") == "sleeptime_agent":
        yield Skipped(SkipReason.BUILT_IN, agent.name)
        return
    yield agent
    yield from _system(agent, text(found.get("system")))
    yield from _blocks(agent, blocks)
    for skill in shared_skills:
        yield from _skill(agent, skill)

    rows = _in_order(objects(found.get("messages")))
    messages = [
        MessageRecord(row["role"], words, moment(row.get("created_at"))) for row in rows if (words := _words(row))
    ]
    if messages:
        yield ConversationRecord(agent, messages)
    yield from left_out(
        SkipReason.WORKINGS, sum(row.get("role") == "tool" or bool(row.get("tool_calls")) for row in rows)
    )
    yield from (skipped for row in rows for skipped in unspoken(row.get("content")))


def _system(agent: AgentRecord, system: str) -> Iterator[Record]:
    """What the author added to Letta's stock prompt becomes the instructions.

    Some authors edit the stock text itself, so the whole is kept as a draft.
    """
    parts = _STOCK.split(system)
    yield FileRecord(agent, "AGENTS.md", paragraphs(parts))
    if len(parts) > 1:
        yield FileRecord(agent, STOCK_PROMPT, system)
        yield Skipped(SkipReason.STOCK_PROMPT, STOCK_PROMPT)


def _blocks(agent: AgentRecord, blocks: list[Json]) -> Iterator[Record]:
    """Sorts blocks into core blocks and notes. A label can be a path, such as `human/overview`; plain ones lead."""
    core: dict[str, list[str]] = {"persona": [], "human": []}
    notes = []
    for block in sorted(blocks, key=lambda block: text(block.get("label")) not in core):
        label, value = text(block.get("label")), text(block.get("value"))
        head = label.lower().lstrip("/").removeprefix("system/").removesuffix(".md").partition("/")[0]
        if head in _BLOCK_OF_LABEL:
            core[_BLOCK_OF_LABEL[head]].append(value)
        else:
            notes.append(Note(value, label))
    yield from (BlockRecord(agent, name, paragraphs(values)) for name, values in core.items() if values)
    yield NotesRecord(agent, notes)


def _skill(agent: AgentRecord, skill: Json) -> Iterator[Record]:
    """Reads a skill. A skill that only gives its address is reported, since an import fetches nothing."""
    folder = UploadFolder(text(skill.get("name")))
    for path, content in mapping(skill.get("files")).items():
        parts = text(path).strip("/").split("/", limits.MAX_FOLDER_DEPTH)
        folder.add(parts, File.of(f"{folder.name}/{text(path)}", io.BytesIO(verbatim(content).encode())))
    if skills.claims(folder):
        yield from skills.read(folder, agent)
    else:
        yield Skipped(SkipReason.EMPTY, paragraphs([folder.name, skill.get("source_url")]))


def _in_order(messages: list[Json]) -> list[Json]:
    """The messages by time. Files can be shuffled. A message without a time stays behind the one before it."""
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
