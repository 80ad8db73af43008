"""What a person does in a conversation. Their words are committed before any model is called."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from uuid import UUID

from django.core.exceptions import ValidationError
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from chat import attachments, branches, notices
from chat.conversations import conversation_create
from chat.digests import first_words
from chat.following import branch_changed
from chat.models import Attachment, Conversation, Message, Role
from chat.replies.draft import Draft
from chat.replies.task import start_reply
from chat.situation import Situation
from identities.models import Agent
from multimind.accounts.models import User
from multimind.errors import TooLarge
from multimind.idempotency import claim
from multimind.llm import usage
from multimind.llm.errors import ModelError
from multimind.privacy.locks import writing
from multimind.privacy.models import Source
from multimind.text import storable

MAX_CHARACTERS = 200_000


def message_send(
    *, user: User, conversation: Conversation, content: str, files: Sequence[Attachment] = (), key: str = ""
) -> Message:
    """Returns the reply, now running, or the message itself where the agent answers only when named.

    Here and below, a repeat of the idempotency `key` adds nothing, and returns what the first call did.
    """
    situation = Situation(user, conversation)
    with _changing(situation):
        id, sent = claim(Message, user, key, conversation_id=conversation.pk, content=storable(content))
        if sent:
            return _answer_to(sent)
        newest = _add_turn(situation, branches.leaf(conversation), _checked(situation, content, files), files, id)
    return _started(Draft(situation, newest, files))


def conversation_begin(
    *, user: User, agent: Agent, content: str, files: Sequence[Attachment] = (), temporary: bool = False, key: str = ""
) -> Conversation:
    """Starts a conversation with its first message. A message that is refused leaves none behind."""
    with writing(user.pk):
        id, sent = claim(Message, user, key, content=storable(content))
        if sent:
            return sent.conversation
        situation = Situation(user, conversation_create(user=user, agent=agent, temporary=temporary))
        newest = _add_turn(situation, None, _checked(situation, content, files), files, id)
    _started(Draft(situation, newest, files))
    return situation.conversation


def message_edit(*, user: User, message: Message, content: str, key: str = "") -> Message:
    """Starts a branch beside one of the person's messages. Returns what `message_send` does."""
    if message.role != Role.USER:
        raise ValidationError(_("Only your own messages can be edited. A reply can be regenerated."))
    situation = Situation(user, message.conversation)
    files = [
        Attachment(name=a.name, media_type=a.media_type, data=a.data, text=a.text) for a in message.attachments.all()
    ]
    with _changing(situation):
        id, sent = claim(Message, user, key, conversation_id=message.conversation_id, content=storable(content))
        if sent:
            return _answer_to(sent)
        content = _checked(situation, content, files)
        parent, left = _fork_at(situation, message)
        retitled = Conversation.objects.filter(pk=message.conversation_id, title_source=message.source_id)
        if retitled.update(title="", title_source=None):
            situation.conversation.title = ""
        newest = _add_turn(situation, parent, content, files, id)
    return _started(Draft(situation, newest, files, left))


def reply_regenerate(*, user: User, message: Message, key: str = "") -> Message:
    """Starts another reply beside this one. It is also how a failed reply is tried again."""
    situation = Situation(user, message.conversation)
    with _changing(situation):
        id, started = claim(Message, user, key, source_id=message.source_id, role=Role.ASSISTANT)
        if started:
            return started
        _check_can_chat(situation)
        question, left = _fork_at(situation, message)
        if not (question and question.source_id == message.source_id and message.role == Role.ASSISTANT):
            raise ValidationError(_("Only a reply to one of your messages can be regenerated."))
        reply = _blank_reply(situation, question)
        reply.id = id
        reply.save()
    return _started(Draft(situation, reply, left_behind=left))


def branch_switch(*, user: User, message: Message) -> None:
    """Shows the branch through this message. Memory follows."""
    with _changing(Situation(user, message.conversation)):
        get_object_or_404(Message, pk=message.pk)
        branch_changed(user, message.conversation, branches.make_current(message.conversation, message.pk))


def _answer_to(message: Message) -> Message:
    return message.children.filter(source=message.source_id).order_by("created_at").last() or message


@contextmanager
def _changing(situation: Situation) -> Iterator[None]:
    with writing(situation.user.pk):
        branches.hold(situation.conversation)
        yield


def _checked(situation: Situation, content: str, files: Sequence[Attachment]) -> str:
    content = storable(content)
    if len(content) > MAX_CHARACTERS:
        message = _("A message holds at most %(limit)d characters. Attach longer text as a file.")
        raise TooLarge({"content": message % {"limit": MAX_CHARACTERS}})
    if not (content.strip() or files):
        raise ValidationError({"content": _("Type a message first.")})
    if len(files) > attachments.MAX_FILES:
        raise ValidationError({"files": _("Attach at most %(limit)d files.") % {"limit": attachments.MAX_FILES}})
    _check_can_chat(situation)
    if any(file.is_picture for file in files) and not _sees_pictures(situation):
        raise ValidationError({"files": _("This agent's model cannot see pictures. Choose one that can.")})
    return content


def _check_can_chat(situation: Situation) -> None:
    if not situation.can_chat:
        raise ValidationError(_("This agent is no longer available. You can still read and export this conversation."))
    usage.check_quota(situation.user)


def _sees_pictures(situation: Situation) -> bool:
    try:
        return situation.target().sees_pictures
    except ModelError:
        return False


def _fork_at(situation: Situation, message: Message) -> tuple[Message | None, set[UUID]]:
    """Ends the current branch at the message's parent. Returns that, and the turns that joined or left the branch."""
    # An erasure may have moved or taken the message since it was read.
    message = get_object_or_404(Message.objects.select_related("parent"), pk=message.pk)
    moved = set() if message.current else branches.make_current(situation.conversation, message.pk)
    moved |= branches.cut_after(situation.conversation, message.parent)
    branch_changed(situation.user, situation.conversation, moved)
    return message.parent, moved


def _add_turn(
    situation: Situation, parent: Message | None, content: str, files: Sequence[Attachment], id: UUID
) -> Message:
    user, conversation = situation.user, situation.conversation
    source = Source.objects.create(user=user, agent_id=conversation.agent_id, exclusion=situation.exclusion)
    message = branches.child(
        conversation,
        parent,
        id=id,
        source=source,
        user=user,
        role=Role.USER,
        content=content,
        versions=notices.stamp(situation),
    )
    added = [message, _blank_reply(situation, message)] if _is_addressed(conversation, content) else [message]
    Message.objects.bulk_create(added)
    for file in files:
        file.message = message
    Attachment.objects.bulk_create(files)

    if not conversation.title:
        title = {"title": first_words(content or files[0].name), "title_author": user, "title_source": source}
        Conversation.objects.filter(pk=conversation.pk, title="").update(**title)
    if conversation.group:
        conversation.memberships.exclude(user=user).update(unread=True)
    return added[-1]


def _is_addressed(conversation: Conversation, content: str) -> bool:
    if not conversation.group or conversation.answers == Conversation.Answers.ALWAYS:
        return True
    # Latin letters around the name make it part of another word. Chinese has no such gaps.
    return bool(re.search(rf"(?<![a-z]){re.escape(conversation.agent.name)}(?![a-z])", content, re.IGNORECASE))


def _blank_reply(situation: Situation, question: Message) -> Message:
    return branches.child(
        situation.conversation,
        question,
        source_id=question.source_id,
        user=situation.user,
        role=Role.ASSISTANT,
        status=Message.Status.STREAMING,
        heartbeat_at=timezone.now(),
        off_record=not situation.remembers,
    )


def _started(draft: Draft) -> Message:
    """Where the agent was not addressed, the newest message is the person's own, and nothing starts."""
    if draft.reply.role == Role.ASSISTANT:
        start_reply(draft)
    return draft.reply
