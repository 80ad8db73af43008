"""The files that people attach to a message: documents and pictures."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PureWindowsPath
from uuid import UUID

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.uploadedfile import SimpleUploadedFile, UploadedFile
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from chat.models import Attachment, Message, StoredFile
from multimind.accounts.models import User
from multimind.errors import TooLarge, explain
from multimind.parsing import layout, scans
from multimind.parsing.contents import Contents, contents_of
from multimind.parsing.pool import parse
from multimind.text import one_line
from multimind.web.downloads import file_response

ATTACHMENT = "attachment"  # the kind of item that erases one

MAX_FILES: int = settings.DATA_UPLOAD_MAX_NUMBER_FILES
MAX_BYTES: int = settings.MAX_ATTACHMENT_BYTES
MAX_NAME = 200
MAX_SCANNED_PAGES = 10  # of one message, whose sender waits while they are read


def attachments_from(uploads: Iterable[UploadedFile], user: User | None = None) -> list[Attachment]:
    """Returns unsaved attachments. The limits on all the files are checked before any is parsed."""
    named = [(plain_name(upload.name or ""), upload) for upload in uploads]
    if len(named) > MAX_FILES:
        raise ValidationError({"files": _("Attach at most %(limit)d files.") % {"limit": MAX_FILES}})
    for name, upload in named:
        check_size(name, upload, MAX_BYTES)
    # The originals stay on disk until the last has had its turn.
    parsed = [(name, upload, _contents(name, upload, user)) for name, upload in named]
    pages_left = iter(range(MAX_SCANNED_PAGES))
    read = [(name, upload, _with_scans_read(each, upload, user, pages_left)) for name, upload, each in parsed]
    return [_attachment(*each) for each in read]


def attachment_from(name: str, data: bytes, user: User | None = None) -> Attachment:
    """One attachment for a file that has been sent before."""
    return attachments_from([SimpleUploadedFile(plain_name(name), data)], user)[0]


def copies_of(message: Message) -> list[Attachment]:
    """Unsaved attachments like this message's, which share their bytes."""
    attachments = message.attachments.select_related("file").defer("file__data")
    kept = ("name", "media_type", "file", "text", "quoted_id", "read_again")
    return [Attachment(**{field: getattr(each, field) for field in kept}) for each in attachments]


def with_quotations(content: str, attachments: Iterable[Attachment]) -> str:
    """What a message is about: its own words, after those that it passes on from another conversation."""
    return "\n\n".join(filter(None, [*(each.text for each in attachments if each.quoted_id), content]))


def attachments_save(message: Message, attachments: Sequence[Attachment]) -> None:
    """Adds unsaved attachments to a message. The caller holds the person's lock."""
    for attachment in attachments:
        attachment.message, attachment.unread = message, layout.unread_in(attachment.text)
        if attachment.file._state.adding:
            attachment.file.user_id = message.user_id
            attachment.file.save()
    Attachment.objects.bulk_create(attachments, batch_size=1)


def plain_name(name: str) -> str:
    return one_line(PureWindowsPath(name).name)[-MAX_NAME:].rstrip(".") or "file"


def check_size(name: str, file: File, limit: int) -> None:
    if (file.size or 0) > limit:
        raise TooLarge(_("“%(name)s” is larger than %(limit)d MB.") % {"name": name, "limit": limit // 2**20})


def _contents(name: str, upload: UploadedFile, user: User | None) -> Contents:
    try:
        return parse(partial(contents_of, name=name), upload, user.pk if user else None)
    except ValidationError as error:
        raise ValidationError({"files": f"{name}: {explain(error)}"}) from None


def _with_scans_read(contents: Contents, upload: UploadedFile, user: User | None, left: Iterator[int]) -> Contents:
    """Adds the words in a picture, or on as many scanned pages as are `left`."""
    if contents.picture:
        [words] = scans.with_page_read([""], 0, upload, user.pk if user else None)
        return replace(contents, text=words if layout.has_words(words) else "")
    pages = layout.pages_of(contents.text)
    for at, _turn in zip(scans.scanned(pages), left, strict=False):
        pages = scans.with_page_read(pages, at, upload, user.pk if user else None)
    return replace(contents, text=layout.paged(pages) or contents.text)


def _attachment(name: str, upload: UploadedFile, contents: Contents) -> Attachment:
    file = StoredFile(data=contents.picture or b"".join(upload.chunks()))
    name = jpeg_name(name) if contents.picture else name
    return Attachment(name=name, media_type=contents.media_type, file=file, text=contents.text)


def jpeg_name(name: str) -> str:
    """The name with an ending that says what is stored, since every picture is drawn again as a JPEG."""
    stem, _dot, ending = name.rpartition(".")
    if ending.lower() in ("jpg", "jpeg") and stem:
        return name
    return f"{stem if stem and ending.isalpha() else name}.jpg"[-MAX_NAME:]


def attachment_download(user: User, id: UUID) -> HttpResponse:
    """Answers with the file. Only pictures, which we drew ourselves, are shown in the browser."""
    own = Attachment.objects.filter(message__conversation__memberships__user=user)
    found = get_object_or_404(own.select_related("file").defer("text"), pk=id)
    name = jpeg_name(found.name) if found.is_picture else found.name  # release 1.0 kept the uploaded ending
    return file_response(found.file.data, name, found.media_type, inline=found.is_picture)
