"""What a file holds for a model to read: text, or a picture."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from multimind.text import storable

MAX_CHARACTERS = 2_000_000

_PICTURE_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1", b"avif", b"avis")
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".heif", ".avif")


@dataclass
class Contents:
    media_type: str
    text: str = ""
    picture: bytes = b""


def contents_of(data: bytes, name: str = "") -> Contents:
    """A parser that goes by the file's first bytes, and then by its name. It loads only the library that it needs."""
    if data[:1024].lstrip().startswith(b"%PDF-"):
        from multimind.parsing.pdf import page_texts

        return Contents("application/pdf", _joined(page_texts(data)))
    if _is_picture(data) or name.lower().endswith(_PICTURE_SUFFIXES):
        from multimind.parsing.pictures import as_jpeg

        return Contents("image/jpeg", picture=as_jpeg(data))
    from multimind.text.decoding import decode_text

    return Contents("text/plain", _joined([decode_text(data)]))


def _is_picture(data: bytes) -> bool:
    is_webp = data[:4] == b"RIFF" and data[8:12] == b"WEBP"
    is_heif = data[4:8] == b"ftyp" and data[8:12] in _HEIF_BRANDS
    return is_webp or is_heif or data.startswith(_PICTURE_STARTS)


def _joined(pages: Iterable[str]) -> str:
    """The pages as one text. It stops reading at the page that passes the limit."""
    kept, length = [], 0
    for page in map(storable, pages):
        if (length := length + len(page)) > MAX_CHARACTERS:
            raise ValidationError(_("It holds more than %(limit)d characters.") % {"limit": MAX_CHARACTERS})
        kept.append(page)
    if not (text := "\n\n".join(kept)).strip():
        raise ValidationError(_("It holds no text. A scanned page can be attached as a picture."))
    return text
