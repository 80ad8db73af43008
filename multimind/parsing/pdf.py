"""The text of a PDF, with what was typed into its form or written on its pages."""

import io
from collections.abc import Iterator
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from pypdf import PageObject, PdfReader
from pypdf.constants import FieldDictionaryAttributes
from pypdf.errors import FileNotDecryptedError, PyPdfError
from pypdf.generic import DictionaryObject, NameObject, StreamObject, create_string_object

MAX_PAGES = 1000


def page_texts(data: bytes) -> Iterator[str]:
    try:
        pages = PdfReader(io.BytesIO(data)).pages
        if len(pages) > MAX_PAGES:
            raise ValidationError(_("A PDF can have at most %(limit)d pages.") % {"limit": MAX_PAGES})
        for page in pages:
            yield "\n".join(filter(None, [page.extract_text(), *_additions(page)]))
    except FileNotDecryptedError:
        raise ValidationError(_("This PDF needs a password. Save a copy without one.")) from None
    except PyPdfError:
        raise ValidationError(_("This PDF is damaged and cannot be read.")) from None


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
