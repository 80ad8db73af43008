"""What the person can do with their insights, and see of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import Q
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from procrastinate.contrib.django.models import ProcrastinateJob

from identities.models import Agent
from memory.insights import upkeep
from memory.insights.questions import MAX_INSIGHT_LENGTH
from memory.models import Confidence, Event, EventIndex, Evidence, Insight
from multimind.accounts.models import User
from multimind.database.locks import writing
from multimind.privacy.erasure import erase
from multimind.privacy.models import Erasure
from multimind.privacy.scopes import Scope
from multimind.text import one_line

MAX_EVIDENCE_SHOWN = 5


@dataclass(frozen=True)
class RunStatus:
    running: bool
    finished_at: datetime | None
    outcome: str  # an `EventIndex.Outcome`, or empty before the first run
    detail: str

    @property
    def failed(self) -> bool:
        return self.outcome not in ("", EventIndex.Outcome.DONE)


def run_status(user: User, agent: Agent) -> RunStatus:
    index = EventIndex.objects.filter(user=user, agent=agent).first() or EventIndex()
    jobs = ProcrastinateJob.objects.filter(task_name=upkeep.ANALYSE_JOB, args__shelf_id=index.pk)
    running = bool(index.pk) and jobs.filter(Q(status="doing") | Q(status="todo", args__requested=True)).exists()
    return RunStatus(running, index.analysed_at, index.outcome, index.get_outcome_display())


def evidence_for(insights: Iterable[Insight]) -> dict[UUID, list[Event]]:
    """A few events for each insight, newest first: those that the model cited or, failing that, was shown."""
    ids = [insight.pk for insight in insights]
    evidence = Evidence.objects.filter(insight__in=ids)
    rows = evidence.filter(Q(cited=True) | ~Q(insight__in=evidence.filter(cited=True).values("insight")))
    pairs = set(rows.values_list("insight", "source"))
    events = Event.objects.filter(pk__in=rows.values("source")).order_by("-created_at")
    return {id: [event for event in events if (id, event.pk) in pairs][:MAX_EVIDENCE_SHOWN] for id in ids}


def insights_refresh(*, user: User, agent: Agent) -> None:
    """Queues a run now, however few the new turns."""
    if index := EventIndex.objects.filter(user=user, agent=agent).first():
        upkeep.analysis_start(index, requested=True, delay=0)


def insight_pin(*, user: User, agent: Agent, insight_id: UUID, pinned: bool) -> Insight:
    """Pins or unpins an insight. A pinned insight neither fades nor gives way to a newer one."""
    with writing(user.pk):
        return _standing(user, agent, insight_id).pin(pinned)


def insight_correct(*, user: User, agent: Agent, insight_id: UUID, text: str) -> Insight:
    """Returns the person's own wording, as a new and pinned insight."""
    if not 0 < len(text := one_line(text)) <= MAX_INSIGHT_LENGTH:
        message = _("An insight needs between 1 and %(limit)d characters.")
        raise ValidationError({"text": message % {"limit": MAX_INSIGHT_LENGTH}})
    with writing(user.pk):
        insight = _standing(user, agent, insight_id)
        if text == insight.text:
            return insight
        return upkeep.succeed(insight, text=text, confidence=Confidence.HIGH, pinned=True, corrected=True)


def insight_remove(*, user: User, agent: Agent, insight_id: UUID) -> Erasure:
    """Erases it in every wording. The turns that it came from are not analysed again."""
    get_object_or_404(Insight.objects.of(user, agent), pk=insight_id)
    return erase(Scope(user, items={Insight.KIND: [insight_id]}))


def _standing(user: User, agent: Agent, insight_id: UUID) -> Insight:
    return get_object_or_404(Insight.objects.of(user, agent).current().select_for_update(), pk=insight_id)
