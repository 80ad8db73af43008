"""Making and comparing the site's own exports."""

import io
import json
import re
import zipfile

from chat.conversations.services import PastMessage, conversation_load
from multimind.privacy.export import export_zip

ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def talk(user, conversation, *words):
    past = [PastMessage("assistant" if number % 2 else "user", text) for number, text in enumerate(words)]
    return conversation_load(user=user, conversation=conversation, messages=past)


def export_of(user):
    return b"".join(export_zip(user))


def files_of(export):
    archive = zipfile.ZipFile(io.BytesIO(export))
    return {name: archive.read(name) for name in archive.namelist()}


def comparable(export):
    """The tables that an import restores, with each id replaced by the order in which it first occurs."""
    archive, numbers, tables = zipfile.ZipFile(io.BytesIO(export)), {}, {}
    for name in sorted(archive.namelist()):
        if name.endswith(".jsonl") and name not in ("imports.jsonl", "receipts.jsonl", "choices.jsonl"):
            rows = [json.loads(line) for line in archive.read(name).splitlines()]
            for row in rows:
                row.get("entries", []).sort(key=lambda entry: (entry["name"], entry["text"]))
            lines = ID.sub(lambda id: f"id{numbers.setdefault(id[0], len(numbers))}", json.dumps(rows))
            tables[name] = json.loads(lines)
    return tables
