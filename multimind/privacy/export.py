"""One zip of everything about a person. `docs/export.md` describes the format."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from uuid import UUID

from django.db.models import F, QuerySet
from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.text import slugify
from zipstream import ZIP_DEFLATED, ZipStream

from multimind.accounts.models import User
from multimind.privacy.registry import ExportFile, stores
from multimind.web.downloads import download

FORMAT = "multimind-export"
FORMAT_VERSION = 1


def json_file(path: str, content: Mapping[str, Any]) -> ExportFile:
    return ExportFile(path, [json.dumps(content, default=_encode, ensure_ascii=False, indent=2).encode()])


def json_lines(path: str, rows: Iterable[Mapping[str, Any]]) -> ExportFile:
    return ExportFile(path, (json.dumps(row, default=_encode, ensure_ascii=False).encode() + b"\n" for row in rows))


def table_file(path: str, rows: QuerySet, *fields: str, **renamed: F) -> ExportFile:
    """These fields of the rows, oldest first."""
    return json_lines(path, rows.order_by("created_at").values(*fields, **renamed).iterator())


def text_file(path: str, pieces: Iterable[str]) -> ExportFile:
    return ExportFile(path, (piece.encode() for piece in pieces))


def file_name(title: str, id: UUID) -> str:
    """A name that is safe on any system, and that no other title gives."""
    return f"{slugify(title, allow_unicode=True)[:40]}-{id.hex[:8]}".lstrip("-")


def _encode(value: Any) -> str:
    """Writes a time or an id as text. Django's own encoder would cut times to milliseconds."""
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def export_download(user: User) -> StreamingHttpResponse:
    return download(export_zip(user), f"multimind-{timezone.localdate()}.zip", "application/zip", user.pk)


def export_zip(user: User) -> Iterator[bytes]:
    archive = ZipStream(compress_type=ZIP_DEFLATED)
    for file in _files(user):
        archive.add(iter(file.chunks), file.path)
        yield from archive.all_files()
    yield from archive.footer()


def _files(user: User) -> Iterator[ExportFile]:
    yield json_file("manifest.json", {"format": FORMAT, "version": FORMAT_VERSION, "exported_at": timezone.now()})
    for store in reversed(stores()):
        yield from store.export(user)
