"""What a person does in a conversation. Their words are committed before any model is called."""

import re
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import UUID, uuid4

from django.core.exceptions import ValidationError
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from chat.conversations import attachments, branches
from chat.conversations.context import TurnContext
from chat.conversations.following import branch_changed, writings_carry_on
from chat.conversations.kept_local import answering_again, check_may_leave
from chat.conversations.model_choice import check_choice
from chat.conversations.services import conversation_create
from chat.library.indexing import long_attachments_index, turn_to_index
from chat.models import Attachment, Caveat, ChatRole, Conversation, Message, ToolCall
from chat.outside.web import search_switch
from chat.prompt import dialogue, outside
from chat.reminders.services import reminders_carry_on
from chat.turn.admit import check_available, check_may_chat
from chat.turn.messages import blank_reply, messages_add
from chat.turn.state import TurnRequest
from chat.turn.steps import turn_start
from identities.models import Agent
from multimind.accounts.models import User
from multimind.database.locks import writing
from multimind.database.once import claim
from multimind.errors import Conflict, TooLarge
from multimind.text import storable

MAX_CHARACTERS = 200_000


def message_send(
    *, context: TurnContext, content: str, files: Sequence[Attachment] = (), key: str = "", as_written: bool = False
) -> Message:
    """Sends a message. Returns the reply, now running, or the message itself where the agent answers only when named.

    Here and below, a repeat of the idempotency `key` adds nothing, and returns what the first call did.
    """
    user, conversation = context.user, context.conversation
    check_choice(context)
    with turn_to_index(user.pk, files), _changing(context):
        id, sent = claim(Message, user, key, conversation_id=conversation.pk, content=storable(content))
        return _answer_to(sent) if sent else _say(context, content, files, id, as_written=as_written)


def conversation_begin(
    *,
    user: User,
    agent: Agent,
    content: str,
    files: Sequence[Attachment] = (),
    key: str = "",
    web_search: bool = False,
    as_written: bool = False,
    **options: Any,
) -> Conversation:
    """Starts a conversation, with `options` such as `temporary`, and its first message. A refused one leaves none."""
    with turn_to_index(user.pk, files), writing(user.pk):
        id, sent = claim(Message, user, key, content=storable(content))
        if sent:
            return sent.conversation
        conversation = conversation_create(user=user, agent=agent, **options)
        context = TurnContext(user, conversation)
        if web_search:
            search_switch(context=context, on=True)
        _say(context, content, files, id, as_written=as_written)
    return conversation


def message_edit(
    *, user: User, message: Message, content: str, key: str = "", model_id: UUID | None = None, as_written: bool = False
) -> Message:
    """Starts a branch beside a message of the person's turn. Returns what `message_send` does, or the edited reply."""
    if message.role == ChatRole.ASSISTANT:
        return _reword(TurnContext(user, message.conversation), message, content, key)
    context = _asking(user, message.conversation, model_id)
    with _changing(context):
        id, sent = claim(Message, user, key, conversation_id=message.conversation_id, content=storable(content))
        if sent:
            return _answer_to(sent)
        check_may_leave(context, message)
        _parent, left = branches.cut_before(message)
        branch_changed(user, context.conversation, left)
        retitled = Conversation.objects.filter(pk=message.conversation_id, title_source=message.source_id)
        if retitled.update(title="", title_source=None):
            context.conversation.title = ""
        return _say(context, content, attachments.copies_of(message), id, left, as_written=as_written)


def reply_regenerate(*, user: User, message: Message, key: str = "", model_id: UUID | None = None) -> Message:
    """Starts another reply beside this one. A failed reply is tried again so, by the model that was asked."""
    context = _asking(user, message.conversation, model_id)
    if message.status == Message.Status.FAILED:
        context = replace(context, model_id=model_id or message.asked_model_id)
    with _changing(context):
        id, started = claim(Message, user, key, source_id=message.source_id, role=ChatRole.ASSISTANT)
        if started:
            return started
        question, left = branches.cut_before(message)
        branch_changed(user, context.conversation, left)
        if not _answers(message, question):
            raise ValidationError(_("Only a reply to one of your messages can be regenerated."))
        reply = blank_reply(context, question, message.source_id, id=id)
        reply.save()
        _answer_again(context, reply, dialogue.sent_earlier, left)
    return reply


def reply_extend(*, user: User, message: Message, key: str = "", model_id: UUID | None = None) -> Message:
    """Has the agent go on from the end of a reply. The longer one is a branch, so a failure costs nothing."""
    context = replace(_asking(user, message.conversation, model_id), model_id=model_id or message.asked_model_id)
    with _changing(context):
        id, started = claim(Message, user, key, source_id=message.source_id, role=ChatRole.ASSISTANT)
        if started:
            return started
        _check_ended(message)
        question, left = branches.cut_before(message)
        if not (_answers(message, question) and message.content.strip()):
            raise ValidationError(_("Only a reply to one of your messages can be continued, once it has some text."))
        reply = blank_reply(context, question, message.source_id, id=id)
        reply.content, reply.edited, reply.model_name = message.content, message.edited, message.model_name
        reply.sent, reply.recalled = message.sent, message.recalled  # a receipt names the replies that may repeat them
        reply.off_record |= message.off_record
        _succeed(context, message, reply, left)
        _answer_again(context, reply, dialogue.continued, left, runs_on=_broke_off(message))
    return reply


def reply_continue(context: TurnContext, reply: Message, *, news: str) -> Message:
    """Lets a reply that paused for approval go on in its place, if it is in view and waits for no other call."""
    with _changing(context):
        paused = Message.objects.filter(pk=reply.pk, current=True).exclude(status=Message.Status.STREAMING)
        unfinished = reply.tool_calls.filter(status__in=[ToolCall.Status.PENDING, ToolCall.Status.RUNNING])
        goes_on = not unfinished.exists() and paused.update(
            status=Message.Status.STREAMING, heartbeat_at=timezone.now(), stop_requested=False
        )
        reply = get_object_or_404(Message, pk=reply.pk)
        if goes_on:
            _answer_again(context, reply, partial(dialogue.sent_earlier, news=news))
    return reply


def branch_switch(*, user: User, message: Message) -> None:
    """Shows the branch through this message. Memory follows."""
    with _changing(TurnContext(user, message.conversation)):
        get_object_or_404(Message, pk=message.pk)
        branch_changed(user, message.conversation, branches.make_current(message.conversation, message.pk))


def _asking(user: User, conversation: Conversation, model_id: UUID | None) -> TurnContext:
    context = TurnContext(user, conversation, model_id)
    check_choice(context)
    return context


def _reword(context: TurnContext, reply: Message, content: str, key: str) -> Message:
    """Puts the person's wording beside a reply. It keeps the agent's role, which facts and insights never read."""
    content = _checked(content, ())
    check_available(context)
    if reply.is_reminder:
        raise ValidationError(_("A reminder that has arrived cannot be edited."))
    with _changing(context):
        id, made = claim(Message, context.user, key, source_id=reply.source_id, content=content)
        if made:
            return made
        _check_ended(reply)
        parent, left = branches.cut_before(reply)
        edited = branches.child(
            context.conversation,
            parent,
            id=id,
            source_id=reply.source_id,
            user=context.user,
            role=ChatRole.ASSISTANT,
            content=content,
            edited=True,
            recalled=reply.recalled,
            off_record=reply.off_record or not context.remembers,
        )
        _succeed(context, reply, edited, left)
    return edited


def _answers(message: Message, parent: Message | None) -> bool:
    """Whether the message is the reply to its parent, and so neither a heartbeat nor a reminder."""
    return bool(
        parent and parent.role == ChatRole.USER and parent.source_id == message.source_id and not message.is_reminder
    )


def _check_ended(reply: Message) -> None:
    if reply.status == Message.Status.STREAMING:
        raise Conflict(_("This reply is still being written. Wait for it, or stop it."))


def _broke_off(reply: Message) -> bool:
    """Whether the reply ends where it was cut, or where its editor left a sentence for the agent to finish."""
    was_cut = reply.status != Message.Status.COMPLETE or Caveat.LENGTH in reply.caveats
    return was_cut or (reply.edited and reply.content.rstrip()[-1] not in ".!?。！？`")


def _answer_to(message: Message) -> Message:
    return message.children.filter(source=message.source_id).order_by("created_at").last() or message


@contextmanager
def _changing(context: TurnContext) -> Iterator[None]:
    with writing(context.user.pk):
        branches.hold(context.conversation)
        yield


def _say(
    context: TurnContext,
    content: str,
    files: Sequence[Attachment],
    id: UUID,
    left: Set[UUID] = frozenset(),
    *,
    as_written: bool,
) -> Message:
    """Adds the person's message to the branch, and starts the reply if the agent is addressed. Returns the newest."""
    content, has_pictures = _checked(content, files), any(file.is_picture and not file.text for file in files)
    is_addressed = _is_addressed(context.conversation, content)
    earlier = dialogue.recent_messages(context)
    parent = earlier[-1] if earlier else None
    newest = messages_add(
        context, parent, content, files, id=id, reply_id=uuid4() if is_addressed else None, as_written=as_written
    )
    long_attachments_index(files)
    if newest.parent and is_addressed:
        read = partial(dialogue.just_sent, context, [*earlier, newest.parent], files)
        turn_start(
            TurnRequest(context=context, read_dialogue=read, reply=newest, has_pictures=has_pictures, not_recalled=left)
        )
    else:
        check_may_chat(context, with_pictures=has_pictures)
    return newest


def _answer_again(
    context: TurnContext, reply: Message, read: Callable, left: Set[UUID] = frozenset(), *, runs_on: bool = False
) -> None:
    """Starts a reply to a stored message. `read` gives the dialogue for that context and reply."""
    answering_again(context, reply)
    request = TurnRequest(
        context=context,
        read_dialogue=partial(read, context, reply),
        reply=reply,
        results=outside.results_so_far(reply),
        runs_on=runs_on,
        not_recalled={*left, reply.source_id},
    )
    turn_start(request)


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


def _succeed(context: TurnContext, reply: Message, heir: Message, moved: Set[UUID]) -> None:
    """Saves a continued or reworded reply, which keeps what the original did. Only then does memory follow."""
    heir.save()
    writings_carry_on(reply, heir)
    reminders_carry_on(reply, heir)
    branch_changed(context.user, context.conversation, moved)


def _is_addressed(conversation: Conversation, content: str) -> bool:
    if not conversation.group or conversation.answers == Conversation.Answers.ALWAYS:
        return True
    # Latin letters around the name make it part of another word. Chinese has no such gaps.
    return bool(re.search(rf"(?<![a-z]){re.escape(conversation.agent.name)}(?![a-z])", content, re.IGNORECASE))
