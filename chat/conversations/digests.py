"""Titles and rolling summaries. These calls carry a conversation's messages and nothing else."""

from contextlib import ExitStack
from uuid import UUID

from procrastinate.contrib.django import app

from chat.conversations.attachments import with_quotations
from chat.conversations.context import TurnContext
from chat.models import ChatRole, Conversation, Message, Summary
from identities.budget import prompt_room
from multimind.database.jobs import RETRY, Priority, enqueue
from multimind.database.locks import writing
from multimind.errors import Rejection
from multimind.llm.errors import ModelError
from multimind.llm.priority import RETRY_SECONDS, Busy
from multimind.llm.targets import Target
from multimind.outbound.calls import ask, job_target
from multimind.outbound.envelope import Envelope
from multimind.outbound.models import Purpose
from multimind.privacy.rows import all_stand
from multimind.text import count_tokens, cut_to_tokens, excerpt

TITLE, SUMMARY = "title", "summary"  # the kinds of item, for erasure
TITLE_LENGTH = 40
MAX_SUMMARY_MESSAGES = 2000
MAX_SUMMARY_CALLS = 6

_TITLE = (
    "Write a title of at most six words for a conversation that starts with the message below, "
    "in that message's language. Answer with the title alone."
)
_SUMMARY = (
    "You keep the running summary of a long conversation. Rewrite the summary so far to take in the new messages. "
    "Keep facts, decisions, names and open questions. Use the conversation's language and at most %d words. "
    "Answer with the summary alone."
)


def first_words(text: str) -> str:
    return excerpt(text, [], TITLE_LENGTH)


def queue_title(user_id: UUID, conversation: Conversation, *, delay: int = 0) -> None:
    enqueue(write_title, delay=delay, user_id=user_id, conversation_id=conversation.pk)


@app.task(name="chat.tasks.write_title", retry=RETRY)
def write_title(user_id: str, conversation_id: str) -> None:
    if found := TurnContext.find(UUID(user_id), UUID(conversation_id)):
        try:
            _title_write(found)
        except Busy:
            queue_title(found.user.pk, found.conversation, delay=RETRY_SECONDS)


def _title_write(context: TurnContext) -> None:
    """Replaces a title made of a message's first words with the model's."""
    conversation = context.conversation
    opening = conversation.messages.filter(source=conversation.title_source_id, role=ChatRole.USER).first()
    if not (opening and (target := _target(context, envelope := context.envelope(Purpose.TITLE, [opening])))):
        return
    words = with_quotations(opening.content, opening.attachments.exclude(quoted=None))
    answer = _ask(envelope, target, _TITLE, cut_to_tokens(words, min(600, prompt_room(target) // 2)))
    if title := answer.partition("\n")[0].strip(" #*\"'“”《》「」.。"):
        # The person may have renamed it, or erased the turn, while the model was writing.
        unchanged = Conversation.objects.filter(pk=conversation.pk, title_source=opening.source_id)
        unchanged.update(title=excerpt(title, [], 2 * TITLE_LENGTH))


def latest_summary(conversation: Conversation, before_position: int) -> Summary | None:
    summaries = conversation.summaries.filter(through__current=True, through__position__lt=before_position)
    summaries = summaries.select_related("through").only("conversation", "text", "through__position")
    return summaries.order_by("through__position").last()


def queue_summary(user_id: UUID, conversation: Conversation, through_id: UUID, *, delay: int = 0) -> None:
    name = f"summary:{conversation.pk}"
    ids = {"user_id": user_id, "conversation_id": conversation.pk, "through_id": through_id}
    enqueue(write_summary, priority=Priority.NORMAL, lock=name, once=name, delay=delay, **ids)


@app.task(name="chat.tasks.write_summary", retry=RETRY)
def write_summary(user_id: str, conversation_id: str, through_id: str) -> None:
    if found := TurnContext.find(UUID(user_id), UUID(conversation_id)):
        try:
            _summary_write(found, UUID(through_id))
        except Busy:
            queue_summary(found.user.pk, found.conversation, UUID(through_id), delay=RETRY_SECONDS)


def _summary_write(context: TurnContext, through_id: UUID) -> None:
    """Carries the summary forward to this message. Of a very long backlog it reads only the newest part."""
    conversation = context.conversation
    through = conversation.messages.branch().filter(pk=through_id).first()
    if not through:
        return
    base = latest_summary(conversation, through.position + 1)
    span = conversation.messages.branch().filter(
        position__gt=base.through.position if base else -1, position__lte=through.position
    )
    messages = list(span.select_related("user").reverse()[:MAX_SUMMARY_MESSAGES])
    envelope = context.envelope(Purpose.SUMMARY, [*messages, *filter(None, [base])], turns=[through.source_id])
    if not (target := _target(context, envelope)):
        return
    size, text = min(800, prompt_room(target) // 12), base.text if base else ""
    for batch in _batches(messages, conversation.group, prompt_room(target) // 2):
        answer = _ask(envelope, target, _SUMMARY % (size // 2), f"Summary so far:\n{text}\n\nNew messages:\n{batch}")
        if not (text := cut_to_tokens(answer, size)):
            return

    speakers = conversation.messages.order_by("user").values_list("user", flat=True).distinct()
    with ExitStack() as locks:
        for user_id in speakers:
            locks.enter_context(writing(user_id))
        if messages and all_stand(envelope.rows):
            Summary.objects.create(conversation=conversation, through=through, text=text)


def _batches(newest_first: list[Message], group: bool, tokens: int) -> list[str]:
    batches: list[list[str]] = []
    room = 0
    for message in newest_first:
        speaker = message.user.username if group and message.role == ChatRole.USER else message.role
        line = cut_to_tokens(f"{speaker}: {message.content}", tokens)
        if count_tokens(line) > room:
            batches.append([])
            room = tokens
        batches[-1].append(line)
        room -= count_tokens(line) + 1
    return ["\n".join(reversed(batch)) for batch in reversed(batches[:MAX_SUMMARY_CALLS])]


def _target(context: TurnContext, envelope: Envelope) -> Target | None:
    """The model to ask, if one is fit for the job: the starter's summaries would do more harm than good."""
    try:
        target = job_target(envelope, context.agent.model_id, context.preferred_models)
    except ModelError:
        return None
    return None if target.is_starter else target


def _ask(envelope: Envelope, target: Target, instruction: str, text: str) -> str:
    """The model's answer, or nothing if it fails: a conversation goes on well enough without."""
    messages = [{"role": "system", "content": instruction}, {"role": "user", "content": text}]
    try:
        return ask(envelope, target, messages)
    except (ModelError, Rejection):
        return ""
