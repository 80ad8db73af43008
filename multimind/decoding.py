"""Reading text files whose encoding nobody tells us."""

import codecs
import re
from collections.abc import Callable, Iterable

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"\x84\x31\x95\x33": "gb18030",
}
_SAMPLE_BYTES = 4096
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1a]")
_HIGH_RUNS = re.compile(rb"(?:[\x81-\xfe][0-9]){2}|[\x80-\xff]+")


def decode_text(data: bytes) -> str:
    """The text of a UTF-8, UTF-16, GB18030 or Windows-1252 file, without its BOM. Anything else is refused."""
    return data.decode(detect_encoding(lambda: [data])).removeprefix("\ufeff")


def detect_encoding(chunks: Callable[[], Iterable[bytes]]) -> str:
    """The name of a codec that reads the whole file. Each call of `chunks` starts again from the first byte."""
    head = next(iter(chunks()), b"")[:_SAMPLE_BYTES]
    for encoding in _candidates(head, chunks):
        if _reads(encoding, chunks()):
            return encoding
    raise ValidationError(_("This is not a text file in UTF-8, UTF-16 or GB18030."), code="not_text")


def _candidates(head: bytes, chunks: Callable[[], Iterable[bytes]]) -> Iterable[str]:
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            yield encoding
            return
    wide = max("utf-16-le", "utf-16-be", key=lambda encoding: _familiarity(head, encoding))
    if len(_CONTROLS.findall(head.decode("latin-1"))) > max(1, len(head) // 200):
        if not _CONTROLS.search(head.decode(wide, "ignore")) and _familiarity(head, wide) > 0.5:
            yield wide
        return
    # Chinese in UTF-16 can do with hardly a zero byte.
    looks_wide = _familiarity(head, wide) > 0.9
    if looks_wide and b"\0" in head:
        yield wide
    yield "utf-8"
    if looks_wide and _familiarity(head, "gb18030") <= 0.9:
        yield wide
    # Accented letters stand alone among ASCII, and Chinese comes in runs. GB18030 would misread "résumés".
    sample = next((chunk for chunk in chunks() if not chunk.isascii()), b"")
    runs = [len(run) for run in _HIGH_RUNS.findall(sample[: 2**20])]
    yield from ("cp1252", "gb18030") if runs.count(1) * 2 > sum(runs) else ("gb18030",)


def _familiarity(data: bytes, encoding: str) -> float:
    """The share of characters that are ASCII, everyday Chinese, kana, Greek or Cyrillic."""
    text = data.decode(encoding, "replace")
    return len(text.encode("gb2312", "ignore").decode("gb2312")) / (len(text) or 1)


def _reads(encoding: str, chunks: Iterable[bytes]) -> bool:
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for chunk in chunks:
            decoder.decode(chunk)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True
