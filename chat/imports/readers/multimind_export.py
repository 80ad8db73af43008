"""Our own export. `docs/export.md` describes it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from django.utils.translation import gettext as _

from chat.imports import jsonfiles, limits
from chat.imports.files import File, UploadFolder
from chat.imports.readers.values import Json, mapping, objects, text
from chat.imports.records import ExportRow, Record, Skipped, SkipReason
from chat.imports.restoring import PLAIN_FILES
from multimind.privacy.export import FORMAT, FORMAT_VERSION

_REBUILT = "memory/events.jsonl"
_DETAILS = ("id", "versions", "recalled", "tool_calls")


def claims(folder: UploadFolder) -> bool:
    return _manifest(folder).get("format") == FORMAT


def read(folder: UploadFolder) -> Iterator[Record]:
    if _manifest(folder).get("version") != FORMAT_VERSION:
        message = _("This export comes from another version of MultiMind. Upgrade this site to import it.")
        raise folder.files["manifest.json"].unreadable(message)
    for row in _rows(folder, "agents.jsonl"):
        avatar = folder.take(f"avatars/{text(row.get('id'))}.png")
        yield ExportRow("agent", row, avatar.read() if avatar else b"")
    yield from (ExportRow("folders.jsonl", row) for row in _rows(folder, "folders.jsonl"))
    messages = folder.take("messages.jsonl")
    yield from _conversations(folder, messages)
    yield from _profiles(folder)
    for path in PLAIN_FILES:
        yield from (ExportRow(path, row) for row in _rows(folder, path))
    yield from (_with_file(folder, "documents.jsonl", row) for row in _rows(folder, "documents.jsonl"))
    yield from _details(folder, messages)
    # Last, or a memory switch that is off would keep out the notes and insights above.
    if account := folder.take("account.json"):
        yield ExportRow("account", mapping(next(jsonfiles.items(account), None)))
    folder.take_folder("readable")  # copies of the above, for people
    left = (file for path, file in folder.walk() if path not in ("manifest.json", _REBUILT) and file.size)
    yield from (Skipped(SkipReason.ACCOUNT, file.path) for file in left)


def _manifest(folder: UploadFolder) -> Json:
    file = folder.files.get("manifest.json")
    return mapping(jsonfiles.embedded(file.head().decode("utf-8-sig", "replace"))) if file else {}


def _rows(folder: UploadFolder, path: str) -> Iterator[Json]:
    return _lines(folder.take(path))


def _lines(file: File | None) -> Iterator[Json]:
    """The rows of a JSON Lines file.

    One broken line refuses the export: the rows that refer to it would lose their meaning.
    """
    if file:
        for number, row in enumerate(jsonfiles.lines(file), 1):
            if not isinstance(row, dict):
                raise file.unreadable(_("Line %(line)d is damaged.") % {"line": number})
            yield row


def _by_conversation(messages: File | None) -> Iterator[tuple[str, Iterator[Json]]]:
    return groupby(_lines(messages), lambda row: text(row.get("conversation_id")))


def _conversations(folder: UploadFolder, file: File | None) -> Iterator[Record]:
    sources = {text(row.get("id")): row for row in _rows(folder, "sources.jsonl")}
    waiting = {text(row.get("id")): row for row in _rows(folder, "conversations.jsonl")}
    for id, rows in _by_conversation(file):
        messages, size = [], 0
        for row in rows:
            source = sources.get(text(row.get("source_id")), {})
            messages.append(row | {mark: source.get(mark) for mark in ("exclusion", "kept_local")})
            if file and (size := size + len(str(row))) > limits.MAX_TRANSCRIPT_BYTES:
                raise file.too_large(limits.MAX_TRANSCRIPT_BYTES)
        if id not in waiting:
            yield Skipped(SkipReason.BROKEN, "messages.jsonl")
            continue
        yield ExportRow("conversation", waiting.pop(id) | {"messages": messages})
        for message in messages:
            for attachment in objects(message.get("attachments")):
                yield _with_file(folder, "attachment", attachment | {"message_id": message.get("id")})
    yield from (ExportRow("conversation", row | {"messages": []}) for row in waiting.values())


def _profiles(folder: UploadFolder) -> Iterator[Record]:
    """The export's profiles.

    The shared profile comes first, and again beside each other one, which may inherit its fields.
    """
    file = folder.take("profiles.jsonl")
    shared = [row for row in _lines(file) if not row.get("agent_id")][:1]
    yield from (ExportRow("profiles.jsonl", row) for row in shared)
    for row in _lines(file):
        if row.get("agent_id"):
            yield ExportRow("profiles.jsonl", row | {"shared_profile": next(iter(shared), {})})


def _with_file(folder: UploadFolder, table: str, row: Json) -> Record:
    file = folder.take(text(row.get("path")))
    return ExportRow(table, row, file.read()) if file else Skipped(SkipReason.BROKEN, text(row.get("name")))


def _details(folder: UploadFolder, messages: File | None) -> Iterator[Record]:
    """What the export says of each message besides its words.

    The messages are read a second time, so that only one conversation is ever held in memory.
    """
    summaries = defaultdict(list)
    for row in _rows(folder, "summaries.jsonl"):
        summaries[text(row.get("conversation_id"))].append(row)
    for id, rows in _by_conversation(messages):
        details = [{name: row.get(name) for name in _DETAILS} for row in rows]
        yield ExportRow("details", {"messages": details, "summaries": summaries[id]})
