"""The items of a JSON or JSON Lines file, one at a time, however large the file is."""

import codecs
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain
from typing import Any

import ijson
from django.utils.translation import gettext as _

from chat.imports import limits
from chat.imports.files import File
from chat.imports.records import Unreadable

# Up to this size the standard parser reads a file whole: it forgives more, and names the line of a mistake.
STREAM_ABOVE_BYTES = 8 * limits.MB

_ESCAPES = re.compile(r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)


def looks_like_json(file: File) -> bool:
    start = file.head().lstrip(b"\0\t\n\r \xef\xbb\xbf\xfe\xff").removeprefix(b"\x84\x31\x95\x33")
    return start[:1] in (b"[", b"{", b'"')


def items(file: File) -> Iterator[Any]:
    """The elements of an array, the lines of JSON Lines (None for a broken one), or else the one value."""
    if not file.size:
        raise file.unreadable(_("The file is empty."))
    if _is_json_lines(file):
        yield from lines(file)
    elif file.size > STREAM_ABOVE_BYTES and next(_texts(file)).lstrip()[:1] != '"':
        yield from _streamed(file)
    else:
        value = _parse(file, file.text())
        if isinstance(value, str):  # Letta encodes some files twice
            value = _parse(file, value)
        yield from value if isinstance(value, list) else [value]


def lines(file: File) -> Iterator[Any]:
    return (embedded(line) for line in _lines(file))


def embedded(text: str) -> Any:
    """The value of a string that may hold JSON, or None."""
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
    return None if _too_deep(value) else value


def _parse(file: File, text: str) -> Any:
    try:
        value = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        if not text[error.pos :].strip() or error.msg.startswith("Unterminated"):
            raise _cut_short(file) from None
        message = _("The JSON has a mistake at line %(line)d, column %(column)d.")
        raise file.unreadable(message % {"line": error.lineno, "column": error.colno}) from None
    except ValueError:
        raise file.unreadable(_("The JSON holds a number that is too long.")) from None
    except RecursionError:
        raise _nested(file) from None
    if _too_deep(value):
        raise _nested(file)
    return value


def _too_deep(value: Any) -> bool:
    level = [value]
    for _depth in range(limits.MAX_JSON_DEPTH + 1):
        inner = (v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list))
        if not (level := list(chain.from_iterable(inner))):
            return False
    return True


def _nested(file: File) -> Unreadable:
    return file.unreadable(_("The JSON is nested more than %(limit)d deep.") % {"limit": limits.MAX_JSON_DEPTH})


def _cut_short(file: File) -> Unreadable:
    return file.unreadable(_("The JSON stops before its end. Download the file again."))


def _texts(file: File) -> Iterator[str]:
    texts = codecs.iterdecode(file.chunks(), file.encoding())
    try:
        yield next(texts, "").removeprefix("\ufeff")
        yield from texts
    except UnicodeDecodeError:
        raise file.unreadable(_("The text is damaged, or is in more than one encoding.")) from None


def _lines(file: File) -> Iterator[str]:
    rest = ""
    for text in chain(_texts(file), ["\n"]):
        *whole, rest = (rest + text).replace("\r", "\n").split("\n")
        yield from filter(str.strip, whole)
        if len(rest) > limits.MAX_RECORD_BYTES:
            raise file.too_large()


def _is_json_lines(file: File) -> bool:
    if file.head().lstrip(b"\0\t\n\r \xef\xbb\xbf\xfe\xff").startswith(b"["):
        return False
    found = _lines(file)
    first = next(found, "")
    return next(found, None) is not None and isinstance(embedded(first), dict)


class _Utf8:
    """A file as ijson wants it: in UTF-8, and without the halves of emoji that cut-off replies end in."""

    def __init__(self, file: File) -> None:
        self.file, self.texts, self.held = file, _texts(file), ""
        self.record_size = 0  # how much has been read since the last record ended

    def read(self, size: int) -> bytes:
        if not size:
            return b""
        for text in self.texts:
            self.record_size += len(text)
            if self.record_size > limits.MAX_RECORD_BYTES:
                raise self.file.too_large()
            text = self.held + text
            end = text.rfind('"') + 1  # no escape goes on past a quotation mark
            self.held = text[end:]
            if end:
                return _ESCAPES.sub(r"\1", text[:end]).encode()
        text, self.held = self.held, ""
        return text.encode()


def _streamed(file: File) -> Iterator[Any]:
    try:
        yield from _build(file)
    except ijson.JSONError as error:
        if "premature EOF" in str(error):
            raise _cut_short(file) from None
        cause = str(error).partition("\n")[0]
        raise file.unreadable(_("The JSON has a mistake (%(cause)s).") % {"cause": cause}) from None
    except (ValueError, ArithmeticError):
        raise file.unreadable(_("The JSON holds a number that is too long.")) from None


def _build(file: File) -> Iterator[Any]:
    """Builds one value from the parser's events, within the limits.

    `ijson.items` has no limits, and needs memory in the square of the depth.
    """
    source = _Utf8(file)
    events = ijson.basic_parse(source)
    first = next(events)
    in_array = first[0] == "start_array"
    builder, values = ijson.ObjectBuilder(), 0
    for event, value in events if in_array else chain([first], events):
        if event == "end_array" and not builder.containers:  # that of the whole file
            continue
        builder.event(event, float(value) if isinstance(value, Decimal) else value)
        if len(builder.containers) > limits.MAX_JSON_DEPTH:
            raise _nested(file)
        values += event not in ("map_key", "end_map", "end_array")
        if values > limits.MAX_RECORD_VALUES:
            raise file.too_large()
        if not builder.containers:
            values = source.record_size = 0
            yield builder.value
