"""Reading the files that people attach: text, PDFs and pictures."""

import io
import logging
from collections.abc import Iterable
from pathlib import PureWindowsPath
from uuid import UUID

from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from PIL import Image

from chat.models import Attachment
from multimind.accounts.models import User
from multimind.decoding import decode_text
from multimind.errors import TooLarge, explain
from multimind.pictures import open_picture
from multimind.text import storable

MAX_FILES = 10
MAX_BYTES = 20 * 2**20
MAX_CHARACTERS = 2_000_000
MAX_PAGES = 1000
PICTURE_SIDE = 1568

_PICTURE_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a")
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic")

# pypdf's warnings quote the file.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


def attachments_from(uploads: Iterable[UploadedFile]) -> list[Attachment]:
    return [attachment_from(upload.name or "", upload.read(MAX_BYTES + 1)) for upload in uploads]


def attachment_from(name: str, data: bytes) -> Attachment:
    """An unsaved attachment. Its kind comes from its content."""
    name = " ".join(storable(PureWindowsPath(name).name).split())[-200:] or "file"
    if len(data) > MAX_BYTES:
        raise TooLarge(_("“%(name)s” is larger than %(limit)d MB.") % {"name": name, "limit": MAX_BYTES // 2**20})
    try:
        if data.startswith(_PICTURE_STARTS) or data[8:12] == b"WEBP" or name.lower().endswith(_PICTURE_SUFFIXES):
            return Attachment(name=name, media_type="image/jpeg", data=_jpeg(data))
        is_pdf = data[:1024].lstrip().startswith(b"%PDF-")
        text = storable(_pdf_text(data) if is_pdf else decode_text(data))
        if not text.strip():
            raise ValidationError(_("It holds no text. A scanned page can be attached as a picture."))
        if len(text) > MAX_CHARACTERS:
            raise ValidationError(_("It holds more than %(limit)d characters.") % {"limit": MAX_CHARACTERS})
    except ValidationError as error:
        raise ValidationError({"files": f"{name}: {explain(error)}"}) from None
    return Attachment(name=name, media_type="application/pdf" if is_pdf else "text/plain", data=data, text=text)


def _jpeg(data: bytes) -> bytes:
    picture = open_picture(data)
    picture.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
    paper, jpeg = Image.new("RGBA", picture.size, "white"), io.BytesIO()
    Image.alpha_composite(paper, picture).convert("RGB").save(jpeg, "JPEG", quality=88)
    return jpeg.getvalue()


def _pdf_text(data: bytes) -> str:
    import pypdf  # slow to load, and seldom needed

    try:
        pages = pypdf.PdfReader(io.BytesIO(data)).pages
        if len(pages) <= MAX_PAGES:
            return "\n\n".join(page.extract_text() for page in pages)
    except pypdf.errors.FileNotDecryptedError:
        raise ValidationError(_("This PDF needs a password. Save a copy without one.")) from None
    except Exception:  # a damaged file fails in any way at all
        raise ValidationError(_("This PDF is damaged and cannot be read.")) from None
    raise ValidationError(_("A PDF can have at most %(limit)d pages.") % {"limit": MAX_PAGES})


def attachment_download(user: User, id: UUID) -> HttpResponse:
    """Only pictures, which we drew ourselves, are shown in the browser."""
    file = get_object_or_404(Attachment.objects.defer("text"), pk=id, message__conversation__memberships__user=user)
    headers = {"Content-Disposition": content_disposition_header(not file.is_picture, file.name) or ""}
    return HttpResponse(bytes(file.data), content_type=file.media_type, headers=headers)
