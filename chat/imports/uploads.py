"""Keeping an upload in the database, and reading it back as a file."""

import io
from functools import partial
from typing import IO, Any, cast
from uuid import UUID

from chat.imports.files import File
from chat.imports.limits import MB
from chat.imports.models import Import, Piece

PIECE_BYTES = MB


def upload_keep(run: Import, stream: IO[bytes]) -> None:
    for number, data in enumerate(iter(partial(stream.read, PIECE_BYTES), b"")):
        Piece.objects.create(run=run, number=number, data=data)


def upload_of(run: Import) -> File:
    """The uploaded file. Reading it raises `Piece.DoesNotExist` once the upload has been deleted."""
    stream = io.BufferedReader(_Pieces(run.pk, run.size))
    return File.of(run.file_name or "upload", cast("IO[bytes]", stream))


class _Pieces(io.RawIOBase):
    def __init__(self, import_id: UUID, size: int) -> None:
        self.pieces = Piece.objects.filter(run=import_id).values_list("data", flat=True)
        self.size, self.at = size, 0
        self.number, self.data = -1, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        at = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self.at, io.SEEK_END: self.size}[whence]
        if at < 0:
            raise OSError("Cannot seek before the start of an upload.")
        self.at = at
        return at

    def readinto(self, buffer: Any) -> int:
        if self.at >= self.size:
            return 0
        number, start = divmod(self.at, PIECE_BYTES)
        if number != self.number:
            self.number, self.data = number, bytes(self.pieces.get(number=number))
        data = self.data[start : start + len(buffer)]
        buffer[: len(data)] = data
        self.at += len(data)
        return len(data)
