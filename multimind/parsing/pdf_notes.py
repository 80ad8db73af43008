"""What was typed into a PDF's form, or written on its pages. pypdf is better at these than PDFium."""

import io
from collections.abc import Callable, Iterator
from typing import Any

from pypdf import PdfReader
from pypdf.constants import AnnotationFlag, FieldDictionaryAttributes
from pypdf.errors import PyPdfError
from pypdf.generic import DictionaryObject, NameObject, StreamObject, create_string_object

from multimind.parsing import layout

Rectangle = list[float]  # left, bottom, right and top

_BITS = FieldDictionaryAttributes.FfBits


def notes_by_page(data: bytes) -> dict[int, "Annotations"]:
    """A file that PDFium could mend and pypdf cannot is read without them."""
    try:
        return dict(enumerate(Annotations(page.get("/Annots")) for page in PdfReader(io.BytesIO(data)).pages))
    except PyPdfError:
        return {}


class Annotations:
    """The annotations that one page shows."""

    def __init__(self, annotations: Any = None) -> None:
        found = (each.get_object() for each in _list(annotations))
        unseen = AnnotationFlag.HIDDEN | AnnotationFlag.NO_VIEW
        self.shown = [each for each in found if isinstance(each, DictionaryObject) and not _flags(each, "/F") & unseen]

    def strikes(self) -> Iterator[Rectangle]:
        for note in self._of("/StrikeOut"):
            points = _numbers(note.get("/QuadPoints"))
            quads = [points[at : at + 8] for at in range(0, len(points) - 7, 8)] or [_rectangle(note)]
            for xs, ys in ((quad[::2], quad[1::2]) for quad in quads):
                yield [min(xs), (min(ys) + max(ys)) / 2, max(xs), (min(ys) + max(ys)) / 2]

    def boxes(self) -> Iterator[tuple[Rectangle, bool]]:
        """Each box of the form, and whether it is ticked."""
        for widget in self._of("/Widget"):
            is_box = widget.get_inherited("/FT") == "/Btn" and not _flags(widget, "/Ff") & _BITS.Pushbutton
            if is_box and any(place := _rectangle(widget)):
                yield place, bool(_text(widget.get("/AS", widget.get_inherited("/V"))))

    def lines(self, words_beside: Callable[[Rectangle], str]) -> list[str]:
        """A line for each filled field and each note. The buttons of one choice share a field, which is given once."""
        lines: dict[int, str] = {}
        for note in self.shown:
            if note.get("/Subtype") == "/Widget":
                field = note if "/T" in note else note.get("/Parent", note).get_object()
                lines[id(field)] = lines.get(id(field)) or _filled(note, words_beside)
            elif note.get("/Subtype") == "/FreeText":
                lines[id(note)] = _text(note.get("/Contents"))
            elif note.get("/Subtype") not in ("/Link", "/Popup"):
                lines[id(note)] = layout.aside("Comment", _text(note.get("/Contents"))).strip()
        return [layout.literal(line) for line in lines.values() if line]

    def _of(self, kind: str) -> list[DictionaryObject]:
        return [each for each in self.shown if each.get("/Subtype") == kind]


def _filled(widget: DictionaryObject, words_beside: Callable[[Rectangle], str]) -> str:
    """`label: value`, or nothing for an empty field, an unticked box or a password."""
    kind = widget.get_inherited("/FT")
    if kind == "/Tx" and _flags(widget, "/Ff") & _BITS.Password:
        return ""
    # A list's option may pair the code that is stored with the words that are shown.
    pairs = [pair for pair in map(_list, _list(widget.get_inherited("/Opt"))) if len(pair) == 2]
    shown = {_text(code): _text(words) for code, words in pairs}
    values = [shown.get(text, text) for text in map(_text, _list(widget.get_inherited("/V"))) if text]
    printed = "" if kind == "/Btn" else words_beside(_rectangle(widget)).rstrip(":：_. ")
    label = _text(widget.get_inherited("/TU")) or printed or _text(widget.get_inherited("/T"))
    return f"{label}: {', '.join(values)}" if values else ""


def _flags(note: DictionaryObject, key: str) -> int:
    return int(sum(_numbers(note.get_inherited(key))))


def _rectangle(note: DictionaryObject) -> Rectangle:
    return [*_numbers(note.get("/Rect")), 0, 0, 0, 0][:4]


def _numbers(value: Any) -> list[float]:
    return [float(number) for each in _list(value) if isinstance(number := each.get_object(), int | float)]


def _list(value: Any) -> list[Any]:
    value = None if value is None else value.get_object()
    return value if isinstance(value, list) else [] if value is None else [value]


def _text(value: Any) -> str:
    value = None if value is None else value.get_object()
    if isinstance(value, StreamObject):
        value = create_string_object(value.get_data())
    if isinstance(value, NameObject):
        return "" if value == "/Off" else value.removeprefix("/")
    return "\n".join(value.splitlines()).strip() if isinstance(value, str) else ""
