"""What a person does in a conversation. Their words are committed before any model is called."""

import re
from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager
from functools import partial
from uuid import UUID, uuid4

from django.core.exceptions import ValidationError
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from chat.conversations import attachments, branches
from chat.conversations.context import TurnContext
from chat.conversations.following import branch_changed
from chat.conversations.services import conversation_create
from chat.models import Attachment, Conversation, Message, Role, ToolCall
from chat.prompt import dialogue
from chat.turn.admit import check_may_chat
from chat.turn.messages import blank_reply, messages_add
from chat.turn.request import TurnRequest
from chat.turn.steps import turn_start
from identities.models import Agent
from multimind.accounts.models import User
from multimind.database.locks import writing
from multimind.database.once import claim
from multimind.errors import TooLarge
from multimind.text import storable

MAX_CHARACTERS = 200_000


def message_send(
    *, user: User, conversation: Conversation, content: str, files: Sequence[Attachment] = (), key: str = ""
) -> Message:
    """Sends a message. Returns the reply, now running, or the message itself where the agent answers only when named.

    Here and below, a repeat of the idempotency `key` adds nothing, and returns what the first call did.
    """
    situation = TurnContext(user, conversation)
    with _changing(situation):
        id, sent = claim(Message, user, key, conversation_id=conversation.pk, content=storable(content))
        return _answer_to(sent) if sent else _say(situation, branches.leaf(conversation), content, files, id)


def conversation_begin(
    *, user: User, agent: Agent, content: str, files: Sequence[Attachment] = (), temporary: bool = False, key: str = ""
) -> Conversation:
    """Starts a conversation with its first message. A message that is refused leaves none behind."""
    with writing(user.pk):
        id, sent = claim(Message, user, key, content=storable(content))
        if sent:
            return sent.conversation
        conversation = conversation_create(user=user, agent=agent, temporary=temporary)
        _say(TurnContext(user, conversation), None, content, files, id)
    return conversation


def message_edit(*, user: User, message: Message, content: str, key: str = "") -> Message:
    """Starts a branch beside one of the person's messages. Returns what `message_send` does."""
    if message.role != Role.USER:
        raise ValidationError(_("Only your own messages can be edited. A reply can be regenerated."))
    situation = TurnContext(user, message.conversation)
    files = [
        Attachment(name=a.name, media_type=a.media_type, data=a.data, text=a.text) for a in message.attachments.all()
    ]
    with _changing(situation):
        id, sent = claim(Message, user, key, conversation_id=message.conversation_id, content=storable(content))
        if sent:
            return _answer_to(sent)
        parent, left = _fork_at(situation, message)
        retitled = Conversation.objects.filter(pk=message.conversation_id, title_source=message.source_id)
        if retitled.update(title="", title_source=None):
            situation.conversation.title = ""
        return _say(situation, parent, content, files, id, left)


def reply_regenerate(*, user: User, message: Message, key: str = "") -> Message:
    """Starts another reply beside this one. It is also how a failed reply is tried again."""
    situation = TurnContext(user, message.conversation)
    with _changing(situation):
        id, started = claim(Message, user, key, source_id=message.source_id, role=Role.ASSISTANT)
        if started:
            return started
        question, left = _fork_at(situation, message)
        if not (question and question.source_id == message.source_id and message.role == Role.ASSISTANT):
            raise ValidationError(_("Only a reply to one of your messages can be regenerated."))
        reply = blank_reply(situation, question, question.source_id, id=id)
        reply.save()
        _answer_again(situation, reply, left)
    return reply


def reply_continue(situation: TurnContext, reply: Message, *, news: str) -> Message:
    """Lets a reply that paused for approval go on, if it waits for nothing else and is still the newest."""
    with _changing(situation):
        paused = Message.objects.filter(pk=reply.pk, status=Message.Status.COMPLETE)
        goes_on = (
            not reply.tool_calls.filter(status=ToolCall.Status.PENDING).exists()
            and branches.leaf(situation.conversation) == reply
            and paused.update(status=Message.Status.STREAMING, heartbeat_at=timezone.now(), stop_requested=False)
        )
        reply = get_object_or_404(Message, pk=reply.pk)
        if goes_on:
            _answer_again(situation, reply, news=news)
    return reply


def branch_switch(*, user: User, message: Message) -> None:
    """Shows the branch through this message. Memory follows."""
    with _changing(TurnContext(user, message.conversation)):
        get_object_or_404(Message, pk=message.pk)
        branch_changed(user, message.conversation, branches.make_current(message.conversation, message.pk))


def _answer_to(message: Message) -> Message:
    return message.children.filter(source=message.source_id).order_by("created_at").last() or message


@contextmanager
def _changing(situation: TurnContext) -> Iterator[None]:
    with writing(situation.user.pk):
        branches.hold(situation.conversation)
        yield


def _say(
    situation: TurnContext,
    parent: Message | None,
    content: str,
    files: Sequence[Attachment],
    id: UUID,
    left: Set[UUID] = frozenset(),
) -> Message:
    """Adds the person's message and, if the agent is addressed, starts the reply. Returns the newest of the two."""
    content, has_pictures = _checked(content, files), any(file.is_picture for file in files)
    is_addressed = _is_addressed(situation.conversation, content)
    newest = messages_add(situation, parent, content, files, id=id, reply_id=uuid4() if is_addressed else None)
    if is_addressed:
        read = partial(dialogue.just_sent, situation, newest, files)
        turn_start(
            TurnRequest(
                situation=situation, read_dialogue=read, reply=newest, has_pictures=has_pictures, not_recalled=left
            )
        )
    else:
        check_may_chat(situation, with_pictures=has_pictures)
    return newest


def _answer_again(situation: TurnContext, reply: Message, left: Set[UUID] = frozenset(), news: str = "") -> None:
    read = partial(dialogue.sent_earlier, situation, reply, news)
    turn_start(TurnRequest(situation=situation, read_dialogue=read, reply=reply, not_recalled={*left, reply.source_id}))


def _checked(content: str, files: Sequence[Attachment]) -> str:
    content = storable(content)
    if len(content) > MAX_CHARACTERS:
        message = _("A message holds at most %(limit)d characters. Attach longer text as a file.")
        raise TooLarge({"content": message % {"limit": MAX_CHARACTERS}})
    if not (content.strip() or files):
        raise ValidationError({"content": _("Type a message first.")})
    if len(files) > attachments.MAX_FILES:
        raise ValidationError({"files": _("Attach at most %(limit)d files.") % {"limit": attachments.MAX_FILES}})
    return content


def _fork_at(situation: TurnContext, message: Message) -> tuple[Message | None, set[UUID]]:
    """Ends the current branch at the message's parent. Returns that, and the turns that joined or left the branch."""
    # An erasure may have moved or taken the message since it was read.
    message = get_object_or_404(Message.objects.select_related("parent"), pk=message.pk)
    moved = set() if message.current else branches.make_current(situation.conversation, message.pk)
    moved |= branches.cut_after(situation.conversation, message.parent)
    branch_changed(situation.user, situation.conversation, moved)
    return message.parent, moved


def _is_addressed(conversation: Conversation, content: str) -> bool:
    if not conversation.group or conversation.answers == Conversation.Answers.ALWAYS:
        return True
    # Latin letters around the name make it part of another word. Chinese has no such gaps.
    return bool(re.search(rf"(?<![a-z]){re.escape(conversation.agent.name)}(?![a-z])", content, re.IGNORECASE))
