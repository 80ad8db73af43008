"""Claude.ai's export: conversations, projects, memories and the account's name."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.utils.translation import gettext as _

from chat.imports.files import File
from chat.imports.readers.markdown import sections
from chat.imports.readers.messages import branch, document, other_role, passage, sortable, spoken, unspoken
from chat.imports.readers.values import Json, array, broken, left_out, mapping, moment, objects, paragraphs, text
from chat.imports.records import (
    AgentRecord,
    ConversationRecord,
    FileRecord,
    MessageRecord,
    Note,
    NotesRecord,
    ProfileRecord,
    Record,
    Skipped,
    SkipReason,
)

AGENT = AgentRecord("Claude", "choice")

_MEMORY_KEYS = {"conversations_memory", "memory_files", "project_memories"}
_PROJECT_KEYS = {"prompt_template", "docs", "is_starter_project"}
_ROLES = {"human": "user", "user": "user", "assistant": "assistant"}


def claims(item: Any) -> bool:
    keys = mapping(item).keys()
    return bool(keys & {"chat_messages", *_MEMORY_KEYS} or ("uuid" in keys and keys & {"full_name", *_PROJECT_KEYS}))


def read(items: Iterable[Any], file: File) -> Iterator[Record]:
    names = []
    for number, item in enumerate(items, 1):
        if not claims(item):
            yield broken(file.name, number)
        elif "chat_messages" in item:
            yield from _conversation(item)
        elif item.keys() & _MEMORY_KEYS:
            yield from _memories(item)
        elif item.keys() & _PROJECT_KEYS:
            yield from _project(item)
        else:
            names.append(text(item["full_name"]))
    if len(names) == 1:
        yield ProfileRecord(AGENT, {"name": names[0]})
    elif names:  # a team's export does not say which member is asking
        yield Skipped(SkipReason.OTHER_PEOPLE, file.path)


def _conversation(item: Json) -> Iterator[Record]:
    messages = objects(item["chat_messages"])
    by_id = {text(message.get("uuid")): message for message in messages}
    parents = {id: text(message.get("parent_message_uuid")) for id, message in by_id.items()}
    if len(by_id) == len(messages) and any(parent and parent in by_id for parent in parents.values()):
        times = {id: sortable(message.get("created_at")) for id, message in by_id.items()}
        messages = [by_id[id] for id in branch(parents, text(item.get("current_leaf_message_uuid")), times)]
        yield from left_out(SkipReason.OTHER_VERSION, len(by_id) - len(messages))
    shown: list[MessageRecord] = []
    artifacts: dict[str, Json] = {}
    for message in messages:
        if role := _ROLES.get(text(message.get("sender"))):
            blocks = [_artifact(block, artifacts) or block for block in array(message.get("content"))]
            words = spoken(blocks or message.get("content") or message.get("text"))
            yield from unspoken(blocks)
            content = paragraphs([words, *map(_attachment, objects(message.get("attachments")))])
            shown.append(MessageRecord(role, content, moment(message.get("created_at")), text(message.get("uuid"))))
            read_out = {text(attached.get("file_name")) for attached in objects(message.get("attachments"))}
            names = [text(attached.get("file_name")) for attached in objects(message.get("files"))]
            yield from (Skipped(SkipReason.MEDIA, name) for name in names if name not in read_out)
        else:
            yield other_role(text(message.get("sender")))
    yield ConversationRecord(
        AGENT, shown, text(item.get("name")), moment(item.get("created_at")), text(item.get("uuid"))
    )


def _artifact(block: Any, known: dict[str, Json]) -> str:
    """What a block wrote to an artifact or a file, if anything. `known` holds what each was created with."""
    if mapping(block).get("type") != "tool_use" or block.get("name") not in ("artifacts", "create_file"):
        return ""
    given = mapping(block.get("input"))
    first = known.setdefault(text(given.get("id")) or text(given.get("path")), given)
    title = text(first.get("title")) or text(first.get("path")).rpartition("/")[2]
    is_prose = first.get("type") == "text/markdown" or title.endswith(".md")
    language = None if is_prose else text(first.get("language"))
    whole = document(title, text(given.get("content")) or text(given.get("file_text")), language)
    return whole or passage(title, text(given.get("new_str")), language)


def _attachment(attached: Json) -> str:
    content, name = text(attached.get("extracted_content")), text(attached.get("file_name"))
    return f"[{name}]\n{content}" if content and name else content


def _project(item: Json) -> Iterator[Record]:
    name = text(item.get("name")) or _("Claude project")
    if item.get("is_starter_project"):
        yield Skipped(SkipReason.BUILT_IN, name)
        return
    agent = AgentRecord(name, key=text(item.get("uuid")), description=text(item.get("description")))
    yield agent
    yield FileRecord(agent, "AGENTS.md", text(item.get("prompt_template")))
    notes = [Note(text(doc.get("content")), text(doc.get("filename"))) for doc in objects(item.get("docs"))]
    yield from (Skipped(SkipReason.EMPTY, note.key) for note in notes if not note.value)
    yield NotesRecord(agent, notes)


def _memories(item: Json) -> Iterator[Record]:
    notes = sections(text(item.get("conversations_memory")))
    for kept in map(mapping, array(item.get("memory_files"))):
        notes.append(Note(text(kept.get("content")), text(kept.get("path")).rpartition("/")[2].removesuffix(".md")))
    yield NotesRecord(AGENT, notes)
    for uuid, memory in mapping(item.get("project_memories")).items():
        yield NotesRecord(AgentRecord(_("Claude project"), key=text(uuid)), sections(text(memory)))
