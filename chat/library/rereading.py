"""Reading documents and attachments again, because an earlier reader took in what their files hide."""

import io
from contextlib import suppress
from functools import partial

from django.core.exceptions import ValidationError

from chat.conversations.attachments import attachment_from
from chat.library.indexing import document_index
from chat.library.models import Document, DocumentQuerySet
from chat.library.scans import text_take
from chat.models import Attachment
from multimind.database.jobs import Priority, enqueue
from multimind.database.locks import hold_id, writing
from multimind.errors import explain
from multimind.parsing.contents import contents_of
from multimind.parsing.layout import unread_in
from multimind.parsing.pool import parse

READ_JOB = "chat.library.tasks.read_again"
ATTACHMENT_JOB = "chat.library.tasks.read_attachment_again"
QUEUED_AT_ONCE = 100


def _waiting() -> DocumentQuerySet:
    return Document.objects.filter(read_again=True, pages_to_read=0, problem="")


def rereading_resume() -> None:
    """Queues the next of those that wait. Shared ones go first, since nobody else has them meanwhile."""
    for id, user_id in _waiting().order_by("-shared", "-created_at").values_list("pk", "user")[:QUEUED_AT_ONCE]:
        key = f"reread:{id}"
        enqueue(READ_JOB, priority=Priority.BULK, lock=key, once=key, user_id=user_id, document_id=id)
    attachments = Attachment.objects.filter(read_again=True).reverse()
    for id, user_id in attachments.values_list("pk", "message__user")[:QUEUED_AT_ONCE]:
        key = f"reread:{id}"
        enqueue(ATTACHMENT_JOB, priority=Priority.BULK, lock=key, once=key, user_id=user_id, attachment_id=id)


def document_reread(document: Document) -> None:
    """If the file is refused now, the document says why, and keeps its old text for its owner alone."""
    waiting = _waiting().filter(pk=document.pk)
    if not (data := waiting.values_list("file__data", flat=True).first()):
        return
    try:
        contents = parse(partial(contents_of, name=document.name, is_document=True), io.BytesIO(data), document.user_id)
        with writing(document.user_id):
            if waiting.select_for_update(no_key=True).exists():
                document.media_type = contents.media_type
                document.save(update_fields=["media_type"])
                text_take(document, contents.text)
    except ValidationError as error:
        waiting.update(problem=explain(error))


def attachment_reread(attachment: Attachment) -> None:
    """Gives it and its copies the text that an upload would get now. If the file is refused, they keep the old one."""
    user, copies = attachment.message.user, Attachment.objects.filter(file=attachment.file_id)
    with suppress(ValidationError):
        read = attachment_from(attachment.name, bytes(attachment.file.data), user)
        with writing(user.pk):
            hold_id(attachment.file_id)
            copies.update(text=read.text, media_type=read.media_type, unread=unread_in(read.text))
            for index in Document.objects.filter(attachment__in=copies).select_for_update(no_key=True):
                index.read_again, index.media_type = True, read.media_type
                document_index(index, read.text)
    copies.update(read_again=False)
