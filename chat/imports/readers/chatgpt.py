"""ChatGPT's `conversations.json`."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from chat.imports.files import File
from chat.imports.jsonfiles import embedded
from chat.imports.readers.messages import branch, document, passage, sortable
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

AGENT = AgentRecord("ChatGPT", "choice")

# U+E203 and U+E204 stand around words of the answer itself, so only those two characters go.
_CITATIONS = re.compile("\ue200[^\ue200\ue201]*\ue201|【[^【】†]*†[^【】]*】|[\ue200-\ue206]")
_EVERYTHING = re.compile(r"(?:\(\?s\))?\^?(?:\.|\[\\s\\S\])[*+]\$?")  # the pattern of an edit that rewrites it all
_ENTITY = re.compile('\ue200entity\ue202\\["[^"]*",\\s*"([^"]*)"[^\ue200\ue201]*\ue201')


def claims(item: Any) -> bool:
    return isinstance(item, dict) and "mapping" in item and not isinstance(item["mapping"], str)


def read(items: Iterable[Any], file: File) -> Iterator[Record]:
    loose: list[Note] = []
    instructions: dict[tuple[str, str], float] = {}  # each pair of texts, and when it was last used
    for number, item in enumerate(items, 1):
        if not claims(item):
            yield broken(file.name, number)
            continue
        shown: list[MessageRecord] = []
        current, canvas, workings = _current_branch(item), _Canvas(), 0
        for id, message in current:
            role, content = mapping(message.get("author")).get("role"), mapping(message.get("content"))
            at = moment(message.get("create_time"))
            raw = paragraphs([*array(content.get("parts")), content.get("text")])
            yield from _media(message)
            if content.get("content_type") == "user_editable_context" or _unwrapped(message):
                pair = _custom_instructions(message)
                instructions[pair] = max(instructions.get(pair, 0), sortable(item.get("create_time")))
            elif role == "assistant" and message.get("recipient") == "bio":
                notes = next((said.notes for said in reversed(shown) if said.content), loose)
                notes += [Note(line) for line in (_words(content) or text(content.get("text"))).split("\n")]
            elif text(message.get("recipient")).startswith("canmore.") and (written := canvas.written(raw)):
                shown.append(MessageRecord("assistant", written, at, id))
            elif role in ("user", "assistant") and _is_visible(message):
                shown.append(MessageRecord(role, _words(content), at, id))
            elif role != "system":
                workings += bool(raw or content.get("thoughts") or content.get("result"))
        yield from left_out(SkipReason.WORKINGS, workings)
        yield from left_out(SkipReason.OTHER_VERSION, _count_off_branch(item, current))
        source_id = text(item.get("conversation_id")) or text(item.get("id"))
        yield ConversationRecord(AGENT, shown, text(item.get("title")), moment(item.get("create_time")), source_id)

    yield NotesRecord(AGENT, loose)
    if instructions:
        *older, (about_user, about_model) = sorted(instructions, key=lambda pair: (instructions[pair], pair))
        yield ProfileRecord(AGENT, {"background": about_user})
        yield FileRecord(AGENT, "AGENTS.md", about_model)
        yield from left_out(SkipReason.SUPERSEDED, len(older))


class _Canvas:
    """The document that is open beside a conversation."""

    title = ""
    language: str | None = None

    def written(self, call: str) -> str:
        """What one call of the canvas tool wrote.

        An edit gives only its new words: its pattern is a regular expression, which an import must not run.
        """
        given = mapping(embedded(call))
        if not given:  # cut off while it was being written
            return call
        if "content" in given:
            kind, _slash, language = text(given.get("type")).partition("/")
            self.title, self.language = text(given.get("name")), language if kind == "code" else None
            return document(self.title, text(given["content"]), self.language)
        pieces = []
        for update in objects(given.get("updates")):
            worded = document if _EVERYTHING.fullmatch(text(update.get("pattern"))) else passage
            pieces.append(worded(self.title, text(update.get("replacement")), self.language))
        comments = paragraphs(comment.get("comment") for comment in objects(given.get("comments")))
        return paragraphs([*pieces, document(self.title, comments)])


def _media(message: Json) -> list[Skipped]:
    attached = objects(mapping(message.get("metadata")).get("attachments"))
    pointers = sum("asset_pointer" in part for part in objects(mapping(message.get("content")).get("parts")))
    # An uploaded picture is listed both ways.
    unnamed = left_out(SkipReason.MEDIA, max(pointers - len(attached), 0))
    return [Skipped(SkipReason.MEDIA, text(file.get("name"))) for file in attached] + unnamed


def _count_off_branch(conversation: Json, current: list[tuple[str, Json]]) -> int:
    ids = {id for id, _message in current}
    others = (mapping(node).get("message") for id, node in mapping(conversation["mapping"]).items() if id not in ids)
    return sum(bool(_words(mapping(message.get("content")))) for message in map(mapping, others))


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
