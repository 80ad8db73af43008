"""What a file holds for a model to read: text, or a picture."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from multimind.parsing.formats import OLD_OFFICE_START, ZIP_START, Format, damaged, format_of_old_office, format_of_zip
from multimind.parsing.layout import PAGE_END, TABLE, Unread, has_words, paged
from multimind.text import storable

MAX_CHARACTERS = 2_000_000
MAX_WITH_TABLES = 10_000_000

_PICTURE_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"II*\0", b"MM\0*")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1", b"avif", b"avis")
_PACKAGED_SUFFIXES = (".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".epub", ".pdf")
_OFFICE_SUFFIXES = (".doc", ".docx", ".xls", ".xlsx")
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".heif", ".avif")
_HTML = re.compile(r"<(html|table|meta|body|div)\b", re.IGNORECASE)
_FLAT_OFFICE = re.compile(r"<\?mso-application|<office:document\s|<(\w+:)?Workbook\s[^>]*office:spreadsheet")
_ENCODED_PICTURE = re.compile(r"(data:image/[\w.+-]+;base64,|iVBORw0KGgo|/9j/4)[\w+/=]{200,}")

# Each gives one text, or the text of each page.
_READERS = {
    Format.PDF: "pdf.page_texts",
    Format.DOCX: "word.word_text",
    Format.XLSX: "workbooks.sheet_texts",
    Format.XLSB: "converted.sheet_texts",
    Format.XLS: "converted.sheet_texts",
    Format.PPTX: "slides.slide_texts",
    Format.ODT: "opendocument.writer_text",
    Format.ODS: "opendocument.sheet_texts",
    Format.ODP: "opendocument.slide_texts",
    Format.EPUB: "markup.chapter_texts",
    Format.RTF: "converted.rtf_text",
    Format.EML: "mail.mail_text",
}


@dataclass
class Contents:
    media_type: str
    text: str = ""  # in the form that `layout` describes
    picture: bytes = b""


def contents_of(data: bytes, name: str = "", *, is_document: bool = False) -> Contents:
    """A parser that goes by the file's first bytes, and then by its name. It loads only the library that it needs.

    A picture that `is_document` stays sharp enough for small print, and counts as a scan of one page.
    """
    name = name.lower()
    if _is_picture(data) or (name.endswith(_PICTURE_SUFFIXES) and not _is_pdf(data, name)):
        from multimind.parsing.pictures import DOCUMENT_SIDE, as_jpeg

        if is_document:
            return Contents(Format.JPG.value, Unread.SCAN + PAGE_END, as_jpeg(data, DOCUMENT_SIDE))
        return Contents(Format.JPG.value, picture=as_jpeg(data))
    format = _format_of(data, name)
    return Contents(format.value, _checked(_text(format, data, name)))


def scanned_text(data: bytes, page: int) -> str:
    """A parser that reads one page of a scan by OCR. Pages count from 1, and a picture has one."""
    if _is_picture(data):
        from multimind.parsing.ocr import picture_text
        from multimind.parsing.pictures import DOCUMENT_SIDE, on_white

        return storable(picture_text(on_white(data, DOCUMENT_SIDE))) or Unread.PICTURE.value
    from multimind.parsing import pdf

    return storable(pdf.scanned_text(data, page - 1))


def _format_of(data: bytes, name: str) -> Format:
    if _is_pdf(data, name):
        return Format.PDF
    if data.startswith((ZIP_START, OLD_OFFICE_START)):
        return format_of_zip(data) if data.startswith(ZIP_START) else format_of_old_office(data)
    if data[:20].lstrip().startswith(b"{\\rtf"):
        return Format.RTF
    headers = data[:20_000].replace(b"\r", b"").partition(b"\n\n")[0]
    is_mime = re.match(rb"From |[\w-]+:", data) and re.search(rb"(?im)^mime-version:", headers)
    return Format.EML if is_mime or name.endswith((".eml", ".mbox", ".mht", ".mhtml")) else Format.TXT


def _text(format: Format, data: bytes, name: str) -> str:
    if format == Format.TXT:
        return _plain(data, name)
    module, _dot, function = _READERS[format].partition(".")
    text = getattr(import_module(f"multimind.parsing.{module}"), function)(data)
    return text if isinstance(text, str) else _paged(text)


def _plain(data: bytes, name: str) -> str:
    """Text, and what is saved as text under another ending: banks often call a web page or a CSV file `.xls`."""
    from multimind.text.decoding import decode_text

    if name.endswith(_PACKAGED_SUFFIXES) and b"\0" * 4 in data:
        raise damaged()
    text = re.sub(r"\r\n?|\f", "\n", decode_text(data))
    if _FLAT_OFFICE.search(text[:2000]):
        raise ValidationError(_("This is an Office file saved as XML. Open it, and save it as .docx, .xlsx or PDF."))
    if name.endswith((".html", ".htm", ".xhtml")) or (name.endswith(_OFFICE_SUFFIXES) and _HTML.search(text[:2000])):
        from multimind.parsing.markup import html_text

        return html_text(text) or text  # a page that shows nothing is code
    if name.endswith((".csv", ".tsv", ".tab", ".xls")):
        from multimind.parsing.separated import csv_text

        return csv_text(text)
    if name.endswith(_PACKAGED_SUFFIXES):
        raise damaged()
    return _ENCODED_PICTURE.sub(Unread.PICTURE, text)


def _is_pdf(data: bytes, name: str) -> bool:
    return data[:1024].lstrip().startswith(b"%PDF-") or (name.endswith(".pdf") and b"%PDF-" in data[:1024])


def _is_picture(data: bytes) -> bool:
    is_webp = data[:4] == b"RIFF" and data[8:12] == b"WEBP"
    is_heif = data[4:8] == b"ftyp" and data[8:12] in _HEIF_BRANDS
    is_bmp = data[:2] == b"BM" and data[6:10] == bytes(4)
    return is_webp or is_heif or is_bmp or data.startswith(_PICTURE_STARTS)


def _paged(pages: Iterable[str]) -> str:
    """The pages as one text. It stops reading at the page that passes the limit."""
    kept, length = [], 0
    for page in pages:
        kept.append(page)
        if (length := length + len(page)) > MAX_WITH_TABLES:
            break
    return paged(kept)


def _checked(text: str) -> str:
    for counted, limit in ((text, MAX_WITH_TABLES), (TABLE.sub("", text), MAX_CHARACTERS)):
        if len(counted) > limit:
            raise ValidationError(_("It holds more than %(limit)d characters.") % {"limit": limit})
    if not has_words(text := storable(text)) and Unread.SCAN not in text:
        raise ValidationError(_("It shows no text. If it is made of pictures, save it as PDF to have them read."))
    return text
