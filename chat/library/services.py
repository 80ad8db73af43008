"""Adding documents to an agent's library, changing them, and erasing them."""

import hashlib
from collections.abc import Sequence
from functools import partial
from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied, ValidationError
from django.core.files.base import ContentFile, File
from django.db.models import Sum
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from chat.conversations.attachments import check_size, jpeg_name, plain_name
from chat.library import scans
from chat.library.indexing import indexing_queue
from chat.library.models import Document
from chat.models import Attachment, StoredFile
from identities.agents.choices import meet
from identities.models import Agent
from multimind.accounts.models import User
from multimind.database.choices import lasting
from multimind.database.locks import erasing, hold_id, writing
from multimind.errors import TooLarge, explain
from multimind.parsing.contents import Contents, contents_of
from multimind.parsing.pool import parse
from multimind.privacy.erasure import check_agent_not_erased, erase
from multimind.privacy.models import Erasure
from multimind.privacy.scopes import Scope

DOCUMENT = "document"  # the kind of item that erases one

MAX_BYTES = 50 * 2**20
MAX_DOCUMENTS = 500  # of one person with one agent
MAX_TOTAL_BYTES = 2 * 2**30  # of one person


def document_add(
    *, user: User, agent: Agent, file: File, shared: bool = False, transcript: Sequence[str] = (), **fields: Any
) -> Document:
    """Reads a file into the library. The same file again adds nothing, and goes on with a scan that had stopped.

    `transcript` is what has been read of a scan already, and `fields` are the model's.
    """
    _check_sharing(user, agent, shared)
    started = timezone.now()
    name, contents = _read(user, file)
    with indexing_queue.slot(user.pk), writing(user.pk):
        check_agent_not_erased(user, agent.pk, since=started)
        return _store(Document(user=user, agent=agent, name=name, shared=shared, **fields), file, contents, transcript)


def document_replace(*, user: User, document: Document, file: File) -> Document:
    """Puts a new document in this one's place, and erases it. If the file is refused, nothing changes."""
    _require_own(user, document)
    name, contents = _read(user, file)
    with indexing_queue.slot(user.pk), erasing(user.pk):
        if not (old := Document.objects.filter(pk=document.pk).first()):
            raise Http404
        document_delete(user=user, document=old)
        marks = {"shared": old.shared, "kept_local": old.kept_local}
        return _store(Document(user=user, agent=document.agent, name=name, **marks), file, contents)


def attachment_keep(*, user: User, attachment: Attachment) -> Document:
    """Copies one of the person's attachments into the library of its conversation's agent."""
    message, file = attachment.message, ContentFile(bytes(attachment.file.data), attachment.name)
    name, contents = _read(user, file)
    with indexing_queue.slot(user.pk), writing(user.pk):
        if not Attachment.objects.filter(pk=attachment.pk, message__user=user).exists():
            raise Http404
        document = Document(user=user, agent=message.conversation.agent, name=name, kept_from_id=message.source_id)
        document.file = attachment.file
        # A picture was read before it was shrunk.
        return _store(document, file, contents, [attachment.text] if attachment.is_picture and attachment.text else ())


def document_share(*, user: User, document: Document, shared: bool) -> None:
    _require_own(user, document)
    _check_sharing(user, document.agent, shared)
    with writing(user.pk):
        _sharing_set(person_id=user.pk, document_id=document.pk, shared=shared)
    document.shared = shared


@lasting("document_sharing_set")
def _sharing_set(*, person_id: UUID, document_id: UUID, shared: bool) -> None:
    """Sharing lasts too, since it decides whether a later erasure takes the document."""
    Document.objects.filter(user=person_id, pk=document_id).update(shared=shared)


def document_delete(*, user: User, document: Document) -> Erasure:
    _require_own(user, document)
    return erase(Scope(user, agent_id=document.agent_id, items={DOCUMENT: [document.pk]}))


def _require_own(user: User, document: Document) -> None:
    if document.user_id != user.pk:
        raise PermissionDenied(_("Only the agent's owner can change a shared document."))


def _check_sharing(user: User, agent: Agent, shared: bool) -> None:
    if shared and agent.owner_id != user.pk:
        raise PermissionDenied(_("Only the agent's owner can share a document."))


def _read(user: User, file: File) -> tuple[str, Contents]:
    name = plain_name(file.name or "")
    check_size(name, file, MAX_BYTES)
    try:
        contents = parse(partial(contents_of, name=name, is_document=True), file, user.pk)
    except ValidationError as error:
        raise ValidationError({"file": f"{name}: {explain(error)}"}) from None
    return jpeg_name(name) if contents.picture else name, contents


def _store(document: Document, file: File, contents: Contents, transcript: Sequence[str] = ()) -> Document:
    """Saves and indexes a document, or returns its twin. The caller holds the person's lock."""
    user, data = document.user, contents.picture or b"".join(file.chunks())  # a picture, without where it was taken
    if not Agent.objects.usable_by(user).filter(pk=document.agent_id).exists():
        raise ValidationError(_("This agent is no longer available."))
    document.media_type, document.size = contents.media_type, len(data)
    document.digest = hashlib.sha256(data).hexdigest()
    meet(user, document.agent)
    hold_id(document.agent_id)
    own = Document.objects.kept().filter(user=user)
    if twin := own.filter(agent=document.agent, name=document.name, digest=document.digest).first():
        twin.shared, twin.problem = twin.shared or document.shared, ""
        twin.save(update_fields=["shared", "problem"])
        if twin.pages_to_read:
            scans.reading_start(twin)
        return twin
    if own.filter(agent=document.agent).count() >= MAX_DOCUMENTS:
        raise ValidationError(_("A library holds at most %(limit)d documents.") % {"limit": MAX_DOCUMENTS})
    if own.aggregate(total=Sum("size", default=0))["total"] + len(data) > MAX_TOTAL_BYTES:
        raise TooLarge(_("Your documents can take at most %(limit)d GB in all.") % {"limit": MAX_TOTAL_BYTES // 2**30})

    document.file_id = document.file_id or StoredFile.objects.create(user=user, data=data).pk
    document.save()
    scans.text_take(document, contents.text, transcript)
    return document
