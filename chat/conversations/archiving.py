"""Handing turns to memory, so that it follows each conversation's current branch."""

from collections.abc import Collection
from itertools import groupby
from uuid import UUID

from django.db.models import F
from procrastinate.contrib.django import app

from chat.conversations.context import TurnContext
from chat.models import ChatRole, Conversation, Message
from memory.embedding import embedding_start
from memory.events.archive import FinishedTurn, turns_archive, turns_show
from memory.events.embedding import EventBacklog
from memory.facts.queue import turns_queue
from multimind.accounts.models import User
from multimind.database.jobs import RETRY, Priority, enqueue, take_over
from multimind.database.locks import writing

TURNS_PER_JOB = 200
MAX_LIVE_TURNS = 20  # more than this at once is a bulk load, whatever caused it


def turns_follow(user: User, conversation: Conversation, source_ids: Collection[UUID]) -> None:
    """Hides those of the remembered turns that are off the current branch, and shows the others, inside `writing`."""
    current = conversation.messages.filter(current=True, source__in=source_ids, is_reminder=False)
    shown = set(current.values_list("source", flat=True))
    turns_show(user=user, agent=conversation.agent, shown=shown, hidden=set(source_ids) - shown)


def queue_archiving(user_id: UUID, conversation: Conversation, turns: Collection[UUID], *, live: bool = True) -> None:
    if conversation.group or conversation.temporary:
        return
    source_ids = list(turns)
    for start in range(0, len(source_ids), TURNS_PER_JOB):
        enqueue(
            archive_turns,
            priority=Priority.LIVE if live else Priority.BULK,
            lock=_lock_of(conversation),
            user_id=user_id,
            conversation_id=conversation.pk,
            source_ids=source_ids[start : start + TURNS_PER_JOB],
            live=live,
        )


@app.task(name="chat.tasks.archive_turns", retry=RETRY)
def archive_turns(user_id: str, conversation_id: str, source_ids: list[str], live: bool) -> None:
    """Archives those of the turns that are on the current branch, and hides the others.

    `live` turns are embedded at once, together with all that wait behind them. The rest join the backlog.
    """
    if not (context := TurnContext.find(UUID(user_id), UUID(conversation_id))):
        return
    user, agent, conversation, ids = context.user, context.agent, context.conversation, set(map(UUID, source_ids))
    with writing(user.pk):
        if live:
            waiting = take_over(_lock_of(conversation), Priority.LIVE)
            ids.update(UUID(id) for job in waiting for id in job["source_ids"])
        messages = conversation.messages.branch().filter(source__in=ids, is_reminder=False)
        messages = messages.annotate(before=F("parent__source"))
        turns = [_turn(list(said)) for _source_id, said in groupby(messages, lambda message: message.source_id)]
        if gone := ids - {turn.source_id for turn in turns}:
            turns_follow(user, conversation, gone)
        changed = turns_archive(user=user, agent=agent, turns=turns)
        if live:
            turns_queue(user=user, agent=agent, source_ids=ids - gone)
    if live and 0 < len(changed) <= MAX_LIVE_TURNS:
        EventBacklog(user, agent, only=changed).embed_batch()
    elif changed:
        embedding_start(user.pk, agent.pk)


def _lock_of(conversation: Conversation) -> str:
    return f"archive:{conversation.pk}"


def _turn(messages: list[Message]) -> FinishedTurn:
    """A turn's messages in memory's form. A reply that failed or is still running is no part of what was said."""
    first = messages[0]
    ended = (Message.Status.COMPLETE, Message.Status.STOPPED)
    kept = {message.role: message for message in messages if message.status in ended and not message.off_record}
    said, replied = (kept[role].content if role in kept else "" for role in ChatRole)
    return FinishedTurn(
        source_id=first.source_id,
        conversation_id=first.conversation_id,
        at=first.created_at,
        said=said,
        replied=replied,
        message_ids=[message.id for message in kept.values()],
        previous_source_id=first.before,  # type: ignore[attr-defined]
    )
