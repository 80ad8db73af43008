"""The files that people attach to a message: text, PDFs and pictures."""

from collections.abc import Iterable
from functools import partial
from pathlib import PureWindowsPath
from uuid import UUID

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile, UploadedFile
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from chat.models import Attachment
from multimind.accounts.models import User
from multimind.errors import TooLarge, explain
from multimind.parsing.contents import Contents, contents_of
from multimind.parsing.pool import parse
from multimind.text import storable

MAX_FILES: int = settings.DATA_UPLOAD_MAX_NUMBER_FILES
MAX_BYTES: int = settings.MAX_ATTACHMENT_BYTES
MAX_NAME = 200


def attachments_from(uploads: Iterable[UploadedFile], user: User | None = None) -> list[Attachment]:
    """Returns unsaved attachments. The limits on all the files are checked before any is parsed."""
    named = [(_plain_name(upload.name or ""), upload) for upload in uploads]
    if len(named) > MAX_FILES:
        raise ValidationError({"files": _("Attach at most %(limit)d files.") % {"limit": MAX_FILES}})
    for name, upload in named:
        if (upload.size or 0) > MAX_BYTES:
            raise TooLarge(_("“%(name)s” is larger than %(limit)d MB.") % {"name": name, "limit": MAX_BYTES // 2**20})
    # The originals stay on disk until the last has had its turn.
    parsed = [(name, upload, _contents(name, upload, user)) for name, upload in named]
    return [_attachment(*each) for each in parsed]


def attachment_from(name: str, data: bytes, user: User | None = None) -> Attachment:
    upload = SimpleUploadedFile(_plain_name(name), data)
    return attachments_from([upload], user)[0]


def _plain_name(name: str) -> str:
    return " ".join(storable(PureWindowsPath(name).name).split())[-MAX_NAME:].rstrip(".") or "file"


def _contents(name: str, upload: UploadedFile, user: User | None) -> Contents:
    try:
        return parse(partial(contents_of, name=name), upload, user.pk if user else None)
    except ValidationError as error:
        raise ValidationError({"files": f"{name}: {explain(error)}"}) from None


def _attachment(name: str, upload: UploadedFile, contents: Contents) -> Attachment:
    if contents.picture:
        return Attachment(name=_jpeg_name(name), media_type=contents.media_type, data=contents.picture)
    return Attachment(name=name, media_type=contents.media_type, data=b"".join(upload.chunks()), text=contents.text)


def _jpeg_name(name: str) -> str:
    """The name with an ending that says what is stored, since every picture is drawn again as a JPEG."""
    stem, _dot, ending = name.rpartition(".")
    if ending.lower() in ("jpg", "jpeg") and stem:
        return name
    return f"{stem if stem and ending.isalpha() else name}.jpg"[-MAX_NAME:]


def attachment_download(user: User, id: UUID) -> HttpResponse:
    """Answers with the file. Only pictures, which we drew ourselves, are shown in the browser."""
    file = get_object_or_404(Attachment.objects.defer("text"), pk=id, message__conversation__memberships__user=user)
    name = _jpeg_name(file.name) if file.is_picture else file.name  # release 1.0 kept the uploaded ending
    headers = {"Content-Disposition": content_disposition_header(not file.is_picture, name) or ""}
    return HttpResponse(bytes(file.data), content_type=file.media_type, headers=headers)
