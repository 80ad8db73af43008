"""When insights are made, and how they pass."""

from collections.abc import Collection, Iterable
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from memory.models import Confidence, Event, EventIndex, Evidence, Insight
from multimind.database.jobs import Priority, enqueue
from multimind.database.locks import writing

ANALYSE_JOB = "memory.tasks.analyse"
ENOUGH_NEW_TURNS = 20
SETTLING_SECONDS = 120  # lets an import, or a run of erasures, finish first
PAUSE_AFTER_FAILURE = timedelta(hours=6)
FADES_AFTER = timedelta(days=60)
ONE_STEP_LOWER: dict[str, str] = {Confidence.HIGH: Confidence.MEDIUM, Confidence.MEDIUM: Confidence.LOW}


def analysis_start(index: EventIndex, *, requested: bool = False, delay: int = SETTLING_SECONDS) -> None:
    enqueue(
        ANALYSE_JOB,
        priority=Priority.NORMAL if requested else Priority.BULK,
        lock=f"analyse:{index.pk}",
        once=f"analyse:{index.pk}:{'requested' if requested else delay}",
        delay=delay,
        user_id=index.user_id,
        shelf_id=index.pk,
        requested=requested,
    )


def analyse_if_due(index: EventIndex) -> None:
    failed = index.outcome != EventIndex.Outcome.DONE
    if failed and index.analysed_at and timezone.now() < index.analysed_at + PAUSE_AFTER_FAILURE:
        return
    if index.events.filter(analysed=False)[:ENOUGH_NEW_TURNS].count() == ENOUGH_NEW_TURNS:
        analysis_start(index)


def analyse_all_with_news() -> None:
    """Queues an analysis for everyone with new turns. It runs daily, for those who say too little to set one off."""
    long_ago = timezone.now() - timedelta(days=1)
    news = Event.objects.filter(index=OuterRef("pk"), analysed=False, archived_at__lt=long_ago)
    rested = Q(analysed_at=None) | Q(analysed_at__lt=long_ago)
    for index in EventIndex.objects.filter(rested, Exists(news), user__memory_enabled=True, user__is_active=True):
        analysis_start(index)


def analyse_afresh(events: QuerySet[Event]) -> None:
    """Queues turns for another analysis, after their insight went because of another turn."""
    events.update(analysed=False)
    for index in EventIndex.objects.filter(pk__in=events.values("index")):
        analysis_start(index, delay=0)


def retire_built_on(index: EventIndex, source_ids: Collection[UUID]) -> None:
    """Retires the unpinned insights that rest on these turns, and has their other turns analysed again."""
    unpinned = Insight.objects.filter(user=index.user_id, agent=index.agent_id, pinned=False).current()
    if going := list(unpinned.drawn_from(source_ids)):
        retire(going)
        analyse_afresh(index.events.filter(pk__in=Evidence.objects.filter(insight__in=going).values("source")))


def retire(insights: Iterable[Insight]) -> None:
    Insight.objects.filter(pk__in=[insight.pk for insight in insights]).update(retired_at=timezone.now(), pinned=False)


def succeed(insight: Insight, **changes: Any) -> Insight:
    """Retires an insight in favour of a changed copy, which belongs to the same turns."""
    heir = insight.reworded(**changes)
    retire([insight])
    return heir


def fade() -> None:
    """Lowers the confidence of insights that nothing has confirmed for a while, and at last retires them."""
    stale = Insight.objects.current().filter(pinned=False, created_at__lt=timezone.now() - FADES_AFTER)
    for user_id in set(stale.values_list("user", flat=True)):
        with writing(user_id):
            for insight in stale.filter(user=user_id).select_for_update():
                if lower := ONE_STEP_LOWER.get(insight.confidence):
                    succeed(insight, confidence=lower)
                else:
                    retire([insight])
