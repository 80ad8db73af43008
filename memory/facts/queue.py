"""Which turns wait to be read for facts, and when the job starts.

A new turn is queued as it is archived. History is queued only once the person has agreed to it.
"""

from collections.abc import Collection, Mapping
from datetime import timedelta
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from identities.agents.choices import agent_settings_of
from identities.models import Agent
from memory.models import Event, FactQuerySet, FactReader, FactTurn
from multimind.accounts.models import User
from multimind.database.jobs import Priority, enqueue
from multimind.privacy.scopes import NOTHING

READ_JOB = "memory.tasks.read_facts"
IDLE = timedelta(minutes=10)
PAUSE_AFTER_FAILURE = timedelta(hours=1)
NEW_FOR = timedelta(hours=1)  # an older turn is history, even when a change of branch archives it now

State = FactTurn.State


def reader_lock(user: User, agent: Agent) -> FactReader:
    """The pair's row, locked. Whoever changes their facts takes it first, inside `writing`."""
    return FactReader.objects.select_for_update(no_key=True).get_or_create(user=user, agent=agent)[0]


def readable(user: User, agent: Agent) -> QuerySet[Event]:
    return Event.objects.filter(user=user, agent=agent, hidden=False).exclude(said="")


def turns_queue(*, user: User, agent: Agent, source_ids: Collection[UUID]) -> None:
    """Queues turns that were just archived, inside `writing`. Their conversation is read once it has been idle."""
    is_new = Q(created_at__gte=timezone.now() - NEW_FOR) | Exists(FactTurn.objects.filter(pk=OuterRef("pk")))
    if events := dict(readable(user, agent).filter(is_new, pk__in=source_ids).values_list("pk", "conversation_id")):
        waiting = Q(conversation_id__in=set(events.values()), state=State.QUEUED, history=False)
        _add(reader_lock(user, agent), events, history=False, along=waiting)


def history_of(user: User, agent: Agent) -> QuerySet[Event]:
    """The remembered turns that are neither read nor queued."""
    known = FactTurn.objects.filter(pk=OuterRef("pk")).exclude(state=State.ASIDE)
    return readable(user, agent).exclude(Exists(known))


def history_queue(reader: FactReader) -> None:
    _add(reader, dict(history_of(reader.user, reader.agent).values_list("pk", "conversation_id")), history=True)


def _add(reader: FactReader, conversations: Mapping[UUID, UUID], *, history: bool, along: Q = NOTHING) -> None:
    """Queues these turns, given with their conversations, unless they have been read or excluded.

    History is due at once. The queued turns that match `along` fall due with them.
    """
    queued = {"state": State.QUEUED, "history": history, "due_at": timezone.now() + (timedelta() if history else IDLE)}
    turns = (
        FactTurn(source_id=id, reader=reader, conversation_id=conversation_id, **queued)
        for id, conversation_id in conversations.items()
    )
    FactTurn.objects.bulk_create(turns, ignore_conflicts=True, batch_size=2000)
    reader.turns.filter(Q(pk__in=conversations, state=State.ASIDE) | along).update(**queued)


def read_afresh(facts: FactQuerySet) -> None:
    """Queues again the turns that were shown for facts which are about to go."""
    read = FactTurn.objects.filter(pk__in=facts.shown_turns(), state=State.READ)
    read.filter(reader__paused=True).update(history=False)  # a pause is for what has never been read
    read.update(state=State.QUEUED, due_at=timezone.now())


def due_turns() -> QuerySet[FactTurn]:
    queued = FactTurn.objects.filter(state=State.QUEUED, due_at__lte=timezone.now())
    return queued.exclude(history=True, reader__paused=True)


def reading_start(reader: FactReader, *, priority: Priority = Priority.BULK, delay: int = 0) -> None:
    name = f"facts:{reader.pk}"
    ids = {"user_id": reader.user_id, "reader_id": reader.pk}
    enqueue(READ_JOB, priority=priority, lock=name, once=f"{name}:{delay}", delay=delay, **ids)


def start_all_due() -> None:
    """Starts the job for everyone with turns that are due."""
    rested = Q(outcome__in=["", FactReader.Outcome.DONE]) | Q(read_at__lt=timezone.now() - PAUSE_AFTER_FAILURE)
    readers = FactReader.objects.filter(rested, Exists(due_turns().filter(reader=OuterRef("pk"))), user__is_active=True)
    for reader in readers.select_related("user", "agent"):
        if agent_settings_of(reader.user, reader.agent).remembers:
            reading_start(reader)
