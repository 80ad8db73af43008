"""The text of a PDF. A scanned page is only noted at first, since reading it takes seconds."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import pypdfium2
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from multimind.parsing import layout, marks, ocr
from multimind.parsing.layout import Unread
from multimind.parsing.pdf_notes import Annotations, notes_by_page
from multimind.parsing.pdf_page import HYPHEN, SIDE, Page
from multimind.parsing.placed import Box, Pages, Phrase

MAX_PAGES = 1000
MAX_STAMP = 300  # characters
SCANNED_SHARE = 0.25  # of a page
PICTURE_SHARE = 0.03  # a smaller one is taken for a logo
OUTLINED_PATHS = 50  # on a page whose letters were turned into shapes

BY_OCR = "[scanned page, read by OCR]"  # so that a model allows for slips

_NO_LETTERS = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")


def page_texts(data: bytes) -> Iterator[str]:
    with _opened(data) as pdf:
        titles = {" ".join(mark.get_title().split()): mark.level + 1 for mark in pdf.get_toc()}
        notes, pages = notes_by_page(data), Pages()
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
        page, notes = Page(pdf[number]), notes_by_page(data).get(number) or Annotations()
        typed = _typed(page, notes)
        drawing = page.page.render(page.scale * ocr.SIDE / SIDE).to_pil()
        covered = [Box(*(side * ocr.SIDE / SIDE for side in piece.box)) for piece in typed]
        read = ocr.picture_text(drawing, covered)
        return layout.blocks([f"{BY_OCR}\n{read}" if read else Unread.PICTURE, _text(page, typed, notes, Pages())])


def _typed(page: Page, notes: Annotations) -> list[Phrase]:
    """The page's words and boxes. It leaves out those in a font that does not say which letters it draws."""
    pieces = page.pieces([page.box(*each) for each in notes.strikes()])
    text = "".join(piece.text for piece in pieces)
    if len(_NO_LETTERS.findall(text)) > 0.1 * len(text):
        return []
    boxes = [Phrase(marks.box(is_ticked), page.box(*place)) for place, is_ticked in notes.boxes()]
    return [*pieces, *boxes, *page.drawn_boxes(pieces, [each.box for each in boxes])]


def _text(page: Page, pieces: Sequence[Phrase], notes: Annotations, pages: Pages) -> str:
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
