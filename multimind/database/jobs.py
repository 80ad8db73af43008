"""Putting work on the queue, and back on it.

A job's arguments are ids, never text. A job that works for one person takes their id as `user_id`.
"""

import json
from contextlib import suppress
from datetime import timedelta
from enum import IntEnum
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Q
from django.db.models.functions import Now
from django.utils import timezone
from procrastinate import RetryStrategy
from procrastinate.contrib.django import app
from procrastinate.contrib.django.models import ProcrastinateJob
from procrastinate.exceptions import AlreadyEnqueued, UniqueViolation
from procrastinate.tasks import Task

from multimind.database.sql import execute_binary

RETRY = RetryStrategy(max_attempts=6, exponential_wait=3)

SILENT_SECONDS = 30
MAX_ATTEMPTS = 10  # beyond this, the job itself is likely what kills its worker


class Priority(IntEnum):
    BULK = -10
    NORMAL = 0
    LIVE = 10


def enqueue(
    task: Task | str,
    *,
    priority: Priority = Priority.NORMAL,
    lock: str | None = None,
    once: str | None = None,
    delay: int = 0,
    **arguments: Any,
) -> None:
    """Adds a job within the current transaction.

    A service that its own job calls gives the task's name, which spares it an import circle.
    Jobs with the same `lock` run one at a time, and of those with the same `once` only one waits.
    """
    later: dict[str, Any] = {"schedule_in": {"seconds": delay}} if delay else {}
    name = task if isinstance(task, str) else task.name
    job = app.configure_task(name, allow_unknown=False, priority=int(priority), lock=lock, queueing_lock=once, **later)
    # Without a savepoint of its own, a refused twin would lose the caller's whole transaction.
    with suppress(AlreadyEnqueued), transaction.atomic(savepoint=bool(once)):
        job.defer(**{name: _plain(value) for name, value in arguments.items()})


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, UUID) else value


def take_over(lock: str, priority: Priority) -> list[dict[str, Any]]:
    """Takes the jobs that wait for the running job's lock off the queue, and returns their arguments.

    The caller does their work in the same transaction, so that a failure puts them back.
    """
    rows = execute_binary(
        """
        DELETE FROM procrastinate_jobs WHERE status = 'todo' AND lock = %(lock)s AND priority = %(priority)s
        RETURNING args::text
        """,
        {"lock": lock, "priority": int(priority)},
    )
    return [json.loads(arguments) for (arguments,) in rows]


def pending_count(user_id: UUID) -> int:
    """How many of a person's jobs are due or running."""
    due = Q(status="todo") & (Q(scheduled_at=None) | Q(scheduled_at__lte=timezone.now()))
    return ProcrastinateJob.objects.filter(due | Q(status="doing"), args__user_id=str(user_id)).count()


def retry(job_id: int) -> bool:
    """Puts a failed or abandoned job back. Returns False if its twin is waiting, which will do the same work."""
    try:
        with transaction.atomic():
            app.job_manager.retry_job_by_id(job_id, retry_at=timezone.now())
    except UniqueViolation:
        return False
    return True


@transaction.atomic
def requeue_stalled() -> None:
    """Puts back the jobs whose worker died. Until then they stay `doing`, and block their lock."""
    abandoned = Q(worker=None) | Q(worker__last_heartbeat__lt=Now() - timedelta(seconds=SILENT_SECONDS))
    jobs = ProcrastinateJob.objects.filter(abandoned, status="doing")
    for job in jobs.select_for_update(of=["self"], skip_locked=True):
        if job.attempts >= MAX_ATTEMPTS:
            _fail(job, delete=False)
        elif not retry(job.id):
            _fail(job, delete=True)


def _fail(job: ProcrastinateJob, *, delete: bool) -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT procrastinate_finish_job_v1(%s, 'failed', %s)", [job.id, delete])
