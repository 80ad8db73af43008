"""What a file holds for a model to read: text, or a picture."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from multimind.parsing.formats import OLD_OFFICE_START, ZIP_START, Format, format_of_old_office, format_of_zip
from multimind.parsing.layout import PAGE_END
from multimind.text import storable

MAX_CHARACTERS = 2_000_000

_PICTURE_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1", b"avif", b"avis")
_PACKAGED_SUFFIXES = (".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".epub")
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".heif", ".avif")


@dataclass
class Contents:
    media_type: str
    text: str = ""  # in the form that `layout` describes
    picture: bytes = b""
    scanned_pages: int = 0  # of a PDF that has pictures in place of text


def contents_of(data: bytes, name: str = "") -> Contents:
    """A parser that goes by the file's first bytes, and then by its name. It loads only the library that it needs."""
    name = name.lower()
    if data[:1024].lstrip().startswith(b"%PDF-") or (name.endswith(".pdf") and b"%PDF-" in data[:1024]):
        return _pdf(data)
    if data.startswith((ZIP_START, OLD_OFFICE_START)):
        format = format_of_zip(data) if data.startswith(ZIP_START) else format_of_old_office(data)
        return Contents(format.value, _checked(_packaged(format, data)))
    if _is_picture(data) or name.endswith(_PICTURE_SUFFIXES):
        from multimind.parsing.pictures import as_jpeg

        return Contents("image/jpeg", picture=as_jpeg(data))
    if name.endswith(_PACKAGED_SUFFIXES):
        raise ValidationError(_("This file is damaged and cannot be read."))
    return Contents("text/plain", _checked(_plain(data, name)))


def scan_pictures(data: bytes, start: int, count: int) -> list[bytes]:
    """A parser that draws `count` pages of a PDF as JPEGs for a model, after skipping `start`."""
    from multimind.parsing.pdf import page_pictures

    return page_pictures(data, start, count)


def _pdf(data: bytes) -> Contents:
    from multimind.parsing.pdf import is_scan, page_texts

    text = _paged(page_texts(data))
    if (pages := text.split(PAGE_END)[:-1]) and is_scan(data, pages):
        return Contents("application/pdf", scanned_pages=len(pages))
    return Contents("application/pdf", _checked(text))


def _packaged(format: Format, data: bytes) -> str:
    match format:
        case Format.DOCX:
            from multimind.parsing.word import word_text

            return word_text(data)
        case Format.PPTX:
            from multimind.parsing.slides import slide_texts

            return _paged(slide_texts(data))
        case Format.ODT | Format.ODP:
            from multimind.parsing import opendocument

            return opendocument.writer_text(data) if format == Format.ODT else _paged(opendocument.slide_texts(data))
        case Format.EPUB:
            from multimind.parsing.markup import chapter_texts

            return _paged(chapter_texts(data))
    from multimind.parsing.sheets import sheet_texts

    return _paged(sheet_texts(data))


def _plain(data: bytes, name: str) -> str:
    from multimind.text.decoding import decode_text

    text = re.sub(r"\r\n?|\f", "\n", decode_text(data))
    if name.endswith((".csv", ".tsv")):
        from multimind.parsing.sheets import csv_text

        return csv_text(text)
    if name.endswith((".html", ".htm", ".xhtml")):
        from multimind.parsing.markup import html_text

        return html_text(text) or text  # a page that shows nothing is code
    return text


def _is_picture(data: bytes) -> bool:
    is_webp = data[:4] == b"RIFF" and data[8:12] == b"WEBP"
    is_heif = data[4:8] == b"ftyp" and data[8:12] in _HEIF_BRANDS
    return is_webp or is_heif or data.startswith(_PICTURE_STARTS)


def _paged(pages: Iterable[str]) -> str:
    """The pages as one text. It stops reading at the page that passes the limit."""
    kept, length = [], 0
    for page in pages:
        kept.append(page.replace(PAGE_END, "\n") + PAGE_END)
        if (length := length + len(kept[-1])) > MAX_CHARACTERS:
            break
    return "".join(kept)


def _checked(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise ValidationError(_("It holds more than %(limit)d characters.") % {"limit": MAX_CHARACTERS})
    if not (text := storable(text)).strip():
        raise ValidationError(_("It holds no text. A scanned page can be attached as a picture."))
    return text
