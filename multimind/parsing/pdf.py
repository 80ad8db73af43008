"""The text of a PDF, with what was typed into its form or written on its pages."""

import io
import re
import string
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pypdfium2
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from pypdf import PageObject, PdfReader
from pypdf.constants import FieldDictionaryAttributes
from pypdf.errors import PyPdfError
from pypdf.generic import DictionaryObject, NameObject, StreamObject, create_string_object

from multimind.parsing import layout
from multimind.parsing.pictures import USUAL_SIDE

MAX_PAGES = 1000
MAX_STAMP = 30  # characters
SCANNED_SHARE = 0.25  # of a page


def page_texts(data: bytes) -> Iterator[str]:
    """Each page's text. PDFium reads that many times faster than pypdf, which is the better at forms."""
    with _opened(data) as pdf:
        titles = {" ".join(mark.get_title().split()): mark.level + 1 for mark in pdf.get_toc()}
        additions = _all_additions(data)
        for number, page in enumerate(pdf):
            # PDFium joins a word that was broken at a line's end, and leaves a mark there.
            lines = re.sub("[\x02\ufffe]", "", page.get_textpage().get_text_bounded()).splitlines()
            lines = [_marked(line.strip(), titles) for line in lines]
            yield "\n".join([*lines, *filter(None, additions.get(number, ()))])
            page.close()


def _marked(line: str, titles: Mapping[str, int]) -> str:
    """The line as a heading if the outline has it, with or without a section's number."""
    level = titles.get(line) or titles.get(re.sub(r"^\d+(\.\d+)* +", "", line))
    return layout.heading(line, level) if level else layout.literal(line)


def is_scan(data: bytes, texts: Sequence[str]) -> bool:
    """Whether the pages are pictures, with no more text than a scanner's stamp."""
    if (
        len({text.strip(string.digits + string.whitespace) for text in texts} - {""}) > 1
        or max(map(len, texts)) > MAX_STAMP
    ):
        return False
    with _opened(data) as pdf:
        return any(map(_is_pictured, pdf))


def _is_pictured(page: pypdfium2.PdfPage) -> bool:
    boxes = (picture.get_bounds() for picture in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return covered > SCANNED_SHARE * page.get_width() * page.get_height()


def page_pictures(data: bytes, start: int, count: int) -> list[bytes]:
    pictures = []
    with _opened(data) as pdf:
        for number in range(start, min(start + count, len(pdf))):
            page, jpeg = pdf[number], io.BytesIO()
            page.render(scale=USUAL_SIDE / max(page.get_size())).to_pil().save(jpeg, "JPEG", quality=85)
            pictures.append(jpeg.getvalue())
    return pictures


@contextmanager
def _opened(data: bytes) -> Iterator[pypdfium2.PdfDocument]:
    try:
        with pypdfium2.PdfDocument(data) as pdf:
            if len(pdf) > MAX_PAGES:
                raise ValidationError(_("A PDF can have at most %(limit)d pages.") % {"limit": MAX_PAGES})
            yield pdf
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise ValidationError(_("This PDF needs a password. Save a copy without one.")) from None
        raise ValidationError(_("This PDF is damaged and cannot be read.")) from None


def _all_additions(data: bytes) -> dict[int, list[str]]:
    """By page. A file that PDFium could mend and pypdf cannot is read without them."""
    try:
        return dict(enumerate(map(_additions, PdfReader(io.BytesIO(data)).pages)))
    except PyPdfError:
        return {}


def _additions(page: PageObject) -> list[str]:
    """A line for each filled field and each note. The buttons of one choice share a field, which is given once."""
    lines: dict[int, str] = {}
    for reference in _list(page.get("/Annots")):
        annotation = reference.get_object()
        if not isinstance(annotation, DictionaryObject):
            continue
        if annotation.get("/Subtype") == "/Widget":
            field = annotation if "/T" in annotation else annotation.get("/Parent", annotation).get_object()
            lines[id(field)] = lines.get(id(field)) or _filled(annotation)
        elif annotation.get("/Subtype") not in ("/Link", "/Popup"):
            lines[id(annotation)] = _text(annotation.get("/Contents"))
    return list(lines.values())


def _filled(widget: DictionaryObject) -> str:
    """`label: value`, or nothing for an empty field, an unticked box or a password."""
    if (
        widget.get_inherited("/FT") == "/Tx"
        and widget.get_inherited("/Ff", 0) & FieldDictionaryAttributes.FfBits.Password
    ):
        return ""
    # A list's option may pair the code that is stored with the words that are shown.
    pairs = [pair for pair in map(_list, _list(widget.get_inherited("/Opt"))) if len(pair) == 2]
    shown = {_text(code): _text(words) for code, words in pairs}
    values = [shown.get(text, text) for text in map(_text, _list(widget.get_inherited("/V"))) if text]
    label = _text(widget.get_inherited("/TU") or widget.get_inherited("/T"))
    return f"{label}: {', '.join(values)}" if values else ""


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
