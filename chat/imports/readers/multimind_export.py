"""Our own export. `docs/export.md` describes it."""

from collections.abc import Iterator
from itertools import groupby

from django.utils.translation import gettext as _

from chat.imports import jsonfiles, limits
from chat.imports.files import Folder
from chat.imports.readers.values import Json, mapping, objects, text
from chat.imports.records import ExportRow, Reason, Record, Skipped
from multimind.privacy.export import FORMAT, FORMAT_VERSION

# In the order of their references.
_AFTER_CONVERSATIONS = (
    "profiles.jsonl",
    "profile-templates.jsonl",
    "agent-files.jsonl",
    "memory/blocks.jsonl",
    "memory/notes.jsonl",
    "memory/insights.jsonl",
)
_REBUILT = ("memory/events.jsonl", "summaries.jsonl")


def claims(folder: Folder) -> bool:
    return _manifest(folder).get("format") == FORMAT


def read(folder: Folder) -> Iterator[Record]:
    if _manifest(folder).get("version") != FORMAT_VERSION:
        message = _("This export comes from another version of MultiMind. Upgrade this site to import it.")
        raise folder.files["manifest.json"].unreadable(message)
    for row in _rows(folder, "agents.jsonl"):
        avatar = folder.take(f"avatars/{text(row.get('id'))}.png")
        yield ExportRow("agent", row, avatar.read() if avatar else b"")
    yield from _conversations(folder)
    for path in _AFTER_CONVERSATIONS:
        yield from (ExportRow(path, row) for row in _rows(folder, path))
    folder.take_folder("readable")  # copies of the above, for people
    left = (file for path, file in folder.walk() if path not in ("manifest.json", *_REBUILT) and file.size)
    yield from (Skipped(Reason.ACCOUNT, file.path) for file in left)


def _manifest(folder: Folder) -> Json:
    file = folder.files.get("manifest.json")
    return mapping(jsonfiles.embedded(file.head().decode("utf-8-sig", "replace"))) if file else {}


def _rows(folder: Folder, path: str) -> Iterator[Json]:
    """One broken line refuses the export: the rows that refer to it would lose their meaning."""
    if file := folder.take(path):
        for number, row in enumerate(jsonfiles.lines(file), 1):
            if not isinstance(row, dict):
                raise file.unreadable(_("Line %(line)d is damaged.") % {"line": number})
            yield row


def _conversations(folder: Folder) -> Iterator[Record]:
    exclusions = {text(row.get("id")): row.get("exclusion") for row in _rows(folder, "sources.jsonl")}
    waiting = {text(row.get("id")): row for row in _rows(folder, "conversations.jsonl")}
    file = folder.files.get("messages.jsonl")
    for id, rows in groupby(_rows(folder, "messages.jsonl"), lambda row: text(row.get("conversation_id"))):
        messages, size = [], 0
        for row in rows:
            messages.append(row | {"exclusion": exclusions.get(text(row.get("source_id")))})
            if file and (size := size + len(str(row))) > limits.MAX_TRANSCRIPT_BYTES:
                raise file.too_large(limits.MAX_TRANSCRIPT_BYTES)
        if id not in waiting:
            yield Skipped(Reason.BROKEN, "messages.jsonl")
            continue
        yield ExportRow("conversation", waiting.pop(id) | {"messages": messages})
        for message in messages:
            for attachment in objects(message.get("attachments")):
                found = folder.take(text(attachment.get("path")))
                about = attachment | {"message_id": message.get("id")}
                name = text(attachment.get("name"))
                yield ExportRow("attachment", about, found.read()) if found else Skipped(Reason.BROKEN, name)
    yield from (ExportRow("conversation", row | {"messages": []}) for row in waiting.values())
