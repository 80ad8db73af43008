"""The text of a PDF. A scanned page is only noted at first, since reading it takes seconds."""

import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pypdfium2
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from pypdf import PdfReader
from pypdf.constants import AnnotationFlag, FieldDictionaryAttributes
from pypdf.errors import PyPdfError
from pypdf.generic import DictionaryObject, NameObject, StreamObject, create_string_object

from multimind.parsing import layout, marks, ocr
from multimind.parsing.layout import Unread
from multimind.parsing.pdf_page import HYPHEN, SIDE, Page
from multimind.parsing.placed import Box, Pages, Phrase

MAX_PAGES = 1000
MAX_STAMP = 300  # characters
SCANNED_SHARE = 0.25  # of a page
PICTURE_SHARE = 0.03  # a smaller one is taken for a logo
OUTLINED_PATHS = 50  # on a page whose letters were turned into shapes

BY_OCR = "[scanned page, read by OCR]"  # so that a model allows for slips

_NO_LETTERS = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")

Rectangle = list[float]  # left, bottom, right and top

_BITS = FieldDictionaryAttributes.FfBits


def page_texts(data: bytes) -> Iterator[str]:
    with _opened(data) as pdf:
        titles = {" ".join(mark.get_title().split()): mark.level + 1 for mark in pdf.get_toc()}
        notes, pages = _notes_by_page(data), Pages()
        for number, each in enumerate(pdf):
            page, on_page = Page(each), notes.get(number) or Annotations()
            pieces = _typed(page, on_page)
            text = _text(page, pieces, on_page, pages)
            lines = [_marked(line, titles) for line in text.split("\n")]
            yield "\n".join([*lines, _unread(page, pieces)]).strip("\n")
            each.close()


def scanned_text(data: bytes, number: int) -> str:
    """The text of the page with this index, with what OCR reads wherever nothing is typed."""
    with _opened(data) as pdf:
        page, notes = Page(pdf[number]), _notes_by_page(data).get(number) or Annotations()
        typed = _typed(page, notes)
        drawing = page.page.render(page.scale * ocr.SIDE / SIDE).to_pil()
        covered = [Box(*(side * ocr.SIDE / SIDE for side in piece.box)) for piece in typed]
        read = ocr.picture_text(drawing, covered)
        return layout.blocks([f"{BY_OCR}\n{read}" if read else Unread.PICTURE, _text(page, typed, notes, Pages())])


def _typed(page: Page, notes: "Annotations") -> list[Phrase]:
    """The page's words and boxes. It leaves out those in a font that does not say which letters it draws."""
    pieces = page.pieces([page.box(*each) for each in notes.strikes()])
    text = "".join(piece.text for piece in pieces)
    if len(_NO_LETTERS.findall(text)) > 0.1 * len(text):
        return []
    boxes = [Phrase(marks.box(is_ticked), page.box(*place)) for place, is_ticked in notes.boxes()]
    return [*pieces, *boxes, *page.drawn_boxes(pieces, [each.box for each in boxes])]


def _text(page: Page, pieces: Sequence[Phrase], notes: "Annotations", pages: Pages) -> str:
    def words_beside(place: list[float]) -> str:
        field = page.box(*place)
        before = [each for each in pieces if each.box.is_level_with(field) and each.box.left < field.left]
        return max(before, key=lambda each: each.box.left).text if before else ""

    text = re.sub(rf"{HYPHEN}\s?", "", pages.text(pieces, page.rules))
    return "\n".join([_NO_LETTERS.sub("", text), *notes.lines(words_beside)])


def _unread(page: Page, pieces: Sequence[Phrase]) -> str:
    """The note for a page that is a scan, perhaps under a stamp or a heading, or that has a picture."""
    share = sum(each.width * each.height for each in page.pictures) / (page.width * page.height)
    large = [each for each in page.pictures if each.width > page.width / 4]
    typed = sum(len(piece.text) for piece in pieces)
    typed_over = sum(len(piece.text) for piece in pieces if any(each.touches(piece.box) for each in large))
    is_inked = page.grey.min() < page.grey.max()
    if not pieces and is_inked and (page.pictures or page.text.strip() or len(page.paths) > OUTLINED_PATHS):
        return Unread.SCAN
    if typed_over > MAX_STAMP:  # a background, or a scan that its scanner has read
        return ""
    if share > SCANNED_SHARE * (1 if typed < MAX_STAMP else 2):
        return Unread.SCAN
    return Unread.PICTURE if share > PICTURE_SHARE else ""


def _marked(line: str, titles: Mapping[str, int]) -> str:
    """The line as a heading if the outline has it, with or without a section's number."""
    level = titles.get(line) or titles.get(re.sub(r"^\d+(\.\d+)*\.? +", "", line))
    return layout.heading(line, level) if level else line


@contextmanager
def _opened(data: bytes) -> Iterator[pypdfium2.PdfDocument]:
    try:
        with pypdfium2.PdfDocument(data) as pdf:
            if len(pdf) > MAX_PAGES:
                raise ValidationError(_("A PDF can have at most %(limit)d pages.") % {"limit": MAX_PAGES})
            yield pdf
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise ValidationError(_("This PDF needs a password. Save a copy without one.")) from None
        raise ValidationError(_("This PDF is damaged and cannot be read.")) from None


class Annotations:
    """What was typed into one page's form, or written on it. pypdf is better at these than PDFium."""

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
                yield place, bool(_string(widget.get("/AS", widget.get_inherited("/V"))))

    def lines(self, words_beside: Callable[[Rectangle], str]) -> list[str]:
        """A line for each filled field and each note. The buttons of one choice share a field, which is given once."""
        lines: dict[int, str] = {}
        for note in self.shown:
            if note.get("/Subtype") == "/Widget":
                field = note if "/T" in note else note.get("/Parent", note).get_object()
                lines[id(field)] = lines.get(id(field)) or _filled(note, words_beside)
            elif note.get("/Subtype") == "/FreeText":
                lines[id(note)] = _string(note.get("/Contents"))
            elif note.get("/Subtype") not in ("/Link", "/Popup"):
                lines[id(note)] = layout.aside("Comment", _string(note.get("/Contents"))).strip()
        return [layout.literal(line) for line in lines.values() if line]

    def _of(self, kind: str) -> list[DictionaryObject]:
        return [each for each in self.shown if each.get("/Subtype") == kind]


def _notes_by_page(data: bytes) -> dict[int, Annotations]:
    """A file that PDFium could mend and pypdf cannot is read without them."""
    try:
        return dict(enumerate(Annotations(page.get("/Annots")) for page in PdfReader(io.BytesIO(data)).pages))
    except PyPdfError:
        return {}


def _filled(widget: DictionaryObject, words_beside: Callable[[Rectangle], str]) -> str:
    """`label: value`, or nothing for an empty field, an unticked box or a password."""
    kind = widget.get_inherited("/FT")
    if kind == "/Tx" and _flags(widget, "/Ff") & _BITS.Password:
        return ""
    # A list's option may pair the code that is stored with the words that are shown.
    pairs = [pair for pair in map(_list, _list(widget.get_inherited("/Opt"))) if len(pair) == 2]
    shown = {_string(code): _string(words) for code, words in pairs}
    values = [shown.get(text, text) for text in map(_string, _list(widget.get_inherited("/V"))) if text]
    printed = "" if kind == "/Btn" else words_beside(_rectangle(widget)).rstrip(":：_. ")
    label = _string(widget.get_inherited("/TU")) or printed or _string(widget.get_inherited("/T"))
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


def _string(value: Any) -> str:
    value = None if value is None else value.get_object()
    if isinstance(value, StreamObject):
        value = create_string_object(value.get_data())
    if isinstance(value, NameObject):
        return "" if value == "/Off" else value.removeprefix("/")
    return "\n".join(value.splitlines()).strip() if isinstance(value, str) else ""
