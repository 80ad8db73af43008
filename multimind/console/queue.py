"""The health of the job queue, and what to do about failed jobs."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db import connection, transaction
from django.db.models import Count, F, Max, Min, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext_noop
from procrastinate.contrib.django.models import ProcrastinateJob, ProcrastinateWorker

from multimind.accounts.models import User
from multimind.console import audit
from multimind.database.jobs import SILENT_SECONDS, retry

WORKER_SILENCE = timedelta(seconds=SILENT_SECONDS)


@dataclass(frozen=True)
class Health:
    workers: int
    due: int
    running: int
    scheduled: int
    failed: int
    waiting_since: datetime | None
    tasks: list[dict[str, Any]]  # each `task`, with the same four counts


def health() -> Health:
    now = timezone.now()
    scheduled = Q(status="todo", scheduled_at__gt=now)
    due = Q(status="todo") & ~scheduled
    states = {"due": due, "running": Q(status="doing"), "scheduled": scheduled, "failed": Q(status="failed")}
    jobs = ProcrastinateJob.objects.filter(status__in=["todo", "doing", "failed"])
    counts = {state: Count("id", filter=condition) for state, condition in states.items()}
    tasks: list[Any] = list(jobs.values(task=F("task_name")).annotate(**counts).order_by("task"))
    waiting = jobs.filter(due).aggregate(since=Min(Coalesce("scheduled_at", "procrastinateevent__at")))
    return Health(
        workers=ProcrastinateWorker.objects.filter(last_heartbeat__gt=now - WORKER_SILENCE).count(),
        waiting_since=waiting["since"],
        tasks=tasks,
        **{state: sum(task[state] for task in tasks) for state in states},
    )


def failed_jobs() -> QuerySet:
    """The failed jobs, without their arguments, which say whose work it was."""
    failed = ProcrastinateJob.objects.filter(status="failed").values("id", "task_name", "attempts")
    return failed.annotate(failed_at=Max("procrastinateevent__at")).order_by("-id")


@transaction.atomic
def jobs_retry(*, user: User, ids: list[int] | None = None) -> int:
    """Queues these failed jobs again, or all of them. Returns how many."""
    failed = _lock_failed(ids)
    for job_id in failed:
        if not retry(job_id):
            _delete([job_id])
    if failed:
        audit.record_deed(user=user, deed=gettext_noop("Retried failed jobs."), count=len(failed))
    return len(failed)


@transaction.atomic
def jobs_discard(*, user: User, ids: list[int] | None = None) -> int:
    if failed := _lock_failed(ids):
        _delete(failed)
        audit.record_deed(user=user, deed=gettext_noop("Discarded failed jobs."), count=len(failed))
    return len(failed)


def _lock_failed(ids: list[int] | None) -> list[int]:
    failed = ProcrastinateJob.objects.filter(Q() if ids is None else Q(id__in=ids), status="failed")
    return list(failed.select_for_update().order_by("id").values_list("id", flat=True))


def _delete(ids: list[int]) -> None:
    # Procrastinate's models are read-only, and its own calls delete only jobs that wait or run.
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM procrastinate_jobs WHERE id = ANY(%s)", [ids])
