"""ChatGPT's `conversations.json`."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from chat.imports.files import File
from chat.imports.readers.values import Json, array, branch, broken, mapping, moment, paragraphs, sortable, text
from chat.imports.records import (
    AgentRecord,
    ConversationRecord,
    FileRecord,
    MessageRecord,
    Note,
    NotesRecord,
    ProfileRecord,
    Reason,
    Record,
    Skipped,
)

AGENT = AgentRecord("ChatGPT", "choice")

# U+E203 and U+E204 stand around words of the answer itself, so only those two characters go.
_CITATIONS = re.compile("\ue200[^\ue200\ue201]*\ue201|【[^【】†]*†[^【】]*】|[\ue200-\ue206]")
_ENTITY = re.compile('\ue200entity\ue202\\["[^"]*",\\s*"([^"]*)"[^\ue200\ue201]*\ue201')


def claims(item: Any) -> bool:
    return isinstance(item, dict) and "mapping" in item and not isinstance(item["mapping"], str)


def read(items: Iterable[Any], file: File) -> Iterator[Record]:
    loose: list[Note] = []
    instructions: list[tuple[float, str, str]] = []
    for number, item in enumerate(items, 1):
        if not claims(item):
            yield broken(file.name, number)
            continue
        shown: list[MessageRecord] = []
        for id, message in _current_branch(item):
            role, content = mapping(message.get("author")).get("role"), mapping(message.get("content"))
            if content.get("content_type") == "user_editable_context" or _unwrapped(message):
                newer = (sortable(item.get("create_time")), *_custom_instructions(message))
                instructions = [max([*instructions, newer])]
            elif role == "assistant" and message.get("recipient") == "bio":
                notes = next((said.notes for said in reversed(shown) if said.content), loose)
                notes += [Note(line) for line in (_words(content) or text(content.get("text"))).split("\n")]
            elif role in ("user", "assistant") and _is_visible(message):
                shown.append(MessageRecord(role, _words(content), moment(message.get("create_time")), id))
                if any("asset_pointer" in mapping(part) for part in array(content.get("parts"))):
                    yield Skipped(Reason.MEDIA)
        source_id = text(item.get("conversation_id")) or text(item.get("id"))
        yield ConversationRecord(AGENT, shown, text(item.get("title")), moment(item.get("create_time")), source_id)

    yield NotesRecord(AGENT, loose)
    for _time, about_user, about_model in instructions:
        yield ProfileRecord(AGENT, {"background": about_user})
        yield FileRecord(AGENT, "AGENTS.md", about_model)


def _current_branch(conversation: Json) -> list[tuple[str, Json]]:
    nodes = {id: mapping(node) for id, node in mapping(conversation["mapping"]).items()}
    messages = {id: mapping(node.get("message")) for id, node in nodes.items()}
    listed_under = {text(child): id for id, node in nodes.items() for child in array(node.get("children"))}
    parents = {id: text(node.get("parent")) or listed_under.get(id, "") for id, node in nodes.items()}
    times = {id: sortable(message.get("create_time")) for id, message in messages.items()}
    return [(id, messages[id]) for id in branch(parents, text(conversation.get("current_node")), times)]


def _is_visible(message: Json) -> bool:
    return (
        message.get("recipient") in ("all", None)
        and mapping(message.get("content")).get("content_type") in ("text", "multimodal_text", None)
        and not mapping(message.get("metadata")).get("is_visually_hidden_from_conversation")
    )


def _words(content: Json) -> str:
    parts = (
        part.get("text") if mapping(part).get("content_type") == "audio_transcription" else part
        for part in array(content.get("parts"))
    )
    return _CITATIONS.sub("", _ENTITY.sub(r"\1", paragraphs(parts))).strip()


def _unwrapped(message: Json) -> Json:
    return mapping(mapping(message.get("metadata")).get("user_context_message_data"))


def _custom_instructions(message: Json) -> tuple[str, str]:
    plain, content = _unwrapped(message), mapping(message.get("content"))
    return (
        text(plain.get("about_user_message")) or _between_fences(text(content.get("user_profile"))),
        text(plain.get("about_model_message")) or _between_fences(text(content.get("user_instructions"))),
    )


def _between_fences(wrapped: str) -> str:
    return wrapped.partition("```")[2].rpartition("```")[0].strip() or wrapped
