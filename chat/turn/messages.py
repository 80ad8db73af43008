"""Adding a turn's rows to a conversation. The caller holds the person's lock and the conversation."""

from collections.abc import Sequence
from uuid import UUID

from django.utils import timezone

from chat.conversations import branches, notices
from chat.conversations.attachments import attachments_save
from chat.conversations.context import TurnContext
from chat.conversations.digests import first_words
from chat.conversations.hiding import learn_from
from chat.models import Attachment, ChatRole, Conversation, Message
from multimind.privacy.models import Exclusion


def messages_add(
    context: TurnContext,
    parent: Message | None,
    content: str,
    files: Sequence[Attachment] = (),
    *,
    id: UUID,
    reply_id: UUID | None,
    as_written: bool = False,
) -> Message:
    """Adds the person's message and, given its id, a blank reply. Returns the newest of the two."""
    user, conversation = context.user, context.conversation
    source = context.new_source()
    quoted = [file.quoted_id for file in files if file.quoted_id]
    if Message.objects.filter(pk__in=quoted, source__exclusion=Exclusion.MEMORY).exists():
        source.exclusion = Exclusion.MEMORY  # words that are kept out of memory stay out where they are quoted
    source.save()
    message = branches.child(
        conversation,
        parent,
        id=id,
        source=source,
        user=user,
        role=ChatRole.USER,
        content=content,
        as_written=as_written,
        versions=notices.stamp(context),
    )
    added = [message, blank_reply(context, message, source.pk, id=reply_id)] if reply_id else [message]
    Message.objects.bulk_create(added)
    learn_from(conversation, [message])
    attachments_save(message, files)

    if not conversation.title:
        words = first_words(content or " ".join(file.name for file in files[:1]))
        title = {"title": words, "title_author": user, "title_source": source}
        Conversation.objects.filter(pk=conversation.pk, title="").update(**title)
    if context.membership.archived:
        conversation.memberships.filter(user=user).update(archived=False)
    if conversation.group:
        conversation.memberships.exclude(user=user).update(unread=True)
    return added[-1]


def blank_reply(context: TurnContext, parent: Message | None, source_id: UUID, *, id: UUID) -> Message:
    """An unsaved reply that is about to be written."""
    return branches.child(
        context.conversation,
        parent,
        id=id,
        source_id=source_id,
        user=context.user,
        role=ChatRole.ASSISTANT,
        status=Message.Status.STREAMING,
        heartbeat_at=timezone.now(),
        off_record=not context.remembers,
        asked_model_id=context.model_id,
    )
