"""What the person sees of the reading, and how they start and pause it."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from math import ceil

from django.db.models import Count, Func, IntegerField, Q, Sum, Value
from django.db.models.functions import Least, TruncDate
from django.utils import timezone
from procrastinate.contrib.django.models import ProcrastinateJob

from identities.models import Agent
from memory.facts import queue
from memory.facts.quotes import MESSAGE_TOKENS
from memory.facts.reading import BATCH_TOKENS, BATCH_TURNS
from memory.learning import asking
from memory.learning.asking import INSTRUCTION_TOKENS
from memory.models import FactReader, FactTurn
from multimind.accounts.models import User
from multimind.database.jobs import Priority
from multimind.database.locks import writing
from multimind.llm.errors import ModelError
from multimind.outbound.models import Purpose

ANSWER_TOKENS = 300
COMPARISON_TOKENS = 900
BYTES_PER_TOKEN = 3

State = FactTurn.State


@dataclass(frozen=True)
class Estimate:
    """What reading the unread history would cost, on the high side. Without a `model`, none is fit to read it."""

    turns: int
    requests: int
    tokens: int
    model: str = ""
    provider: str = ""
    is_local: bool = False


@dataclass(frozen=True)
class ReadingStatus:
    running: bool
    paused: bool
    new_turns: int  # which wait for their conversation to fall idle
    history_read: int
    history_total: int  # of the history that the person has agreed to
    estimate: Estimate | None  # of the history that they have not
    read_at: datetime | None
    outcome: str  # a `FactReader.Outcome`, or empty before the first run
    detail: str

    @property
    def failed(self) -> bool:
        return self.outcome not in ("", FactReader.Outcome.DONE)

    @property
    def history_left(self) -> int:
        return self.history_total - self.history_read


def reading_status(user: User, agent: Agent) -> ReadingStatus:
    reader = FactReader.objects.filter(user=user, agent=agent).first() or FactReader()
    counts = FactTurn.objects.filter(reader__user=user, reader__agent=agent).aggregate(
        new_turns=Count("pk", filter=Q(history=False, state=State.QUEUED)),
        history_read=Count("pk", filter=Q(history=True, state=State.READ)),
        history_total=Count("pk", filter=Q(history=True, state__in=[State.READ, State.QUEUED])),
    )
    jobs = ProcrastinateJob.objects.filter(task_name=queue.READ_JOB, status__in=["todo", "doing"])
    return ReadingStatus(
        running=bool(reader.pk) and jobs.filter(args__reader_id=reader.pk).exists(),
        paused=reader.paused,
        estimate=_estimate(user, agent),
        read_at=reader.read_at,
        outcome=reader.outcome,
        detail=reader.get_outcome_display(),
        **counts,
    )


def _estimate(user: User, agent: Agent) -> Estimate | None:
    size = Func("said", function="octet_length", output_field=IntegerField()) / BYTES_PER_TOKEN
    days = queue.history_of(user, agent).values("conversation_id", day=TruncDate("created_at", tzinfo=user.zone))
    talks = list(days.annotate(turns=Count("pk"), tokens=Sum(Least(size, Value(MESSAGE_TOKENS)))))
    if not talks:
        return None
    batches = sum(ceil(max(talk["turns"] / BATCH_TURNS, talk["tokens"] / BATCH_TOKENS)) for talk in talks)
    tokens = sum(talk["tokens"] for talk in talks) + batches * (INSTRUCTION_TOKENS + ANSWER_TOKENS + COMPARISON_TOKENS)
    cost = (sum(talk["turns"] for talk in talks), 2 * batches, round(tokens, -2))
    with suppress(ModelError):
        _envelope, target = asking.route(user, agent, Purpose.FACTS)
        if target.reads_facts:
            return Estimate(*cost, target.model or target.provider, target.provider, target.is_local)
    return Estimate(*cost)


def facts_refresh(*, user: User, agent: Agent, history: bool) -> None:
    """Reads the waiting turns now. With `history`, the person agrees to all that is unread, and ends a pause."""
    with writing(user.pk):
        if not queue.readable(user, agent).exists():
            return
        reader = queue.reader_lock(user, agent)
        if history:
            queue.history_queue(reader)
            reader.paused = False
        reader.outcome = ""
        reader.save(update_fields=["paused", "outcome"])
        now = timezone.now()
        reader.turns.filter(state=State.QUEUED, due_at__gt=now).update(due_at=now)
        queue.reading_start(reader, priority=Priority.NORMAL)


def history_pause(*, user: User, agent: Agent, paused: bool) -> None:
    """Pauses the reading of history after the batch in hand, or goes on with what the person had agreed to."""
    with writing(user.pk):
        FactReader.objects.filter(user=user, agent=agent).update(paused=paused)
    if not paused:
        facts_refresh(user=user, agent=agent, history=False)
