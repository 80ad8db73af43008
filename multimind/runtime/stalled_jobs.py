"""Jobs whose worker died. They stay `doing`, and block their lock, until someone puts them back."""

from datetime import timedelta

from django.db import connection, transaction
from django.db.models import Q
from django.db.models.functions import Now
from django.utils import timezone
from procrastinate.contrib.django import app
from procrastinate.contrib.django.models import ProcrastinateJob
from procrastinate.exceptions import UniqueViolation

SILENT_SECONDS = 30
MAX_ATTEMPTS = 10  # beyond this, the job itself is likely what kills its worker


@transaction.atomic
def requeue() -> None:
    abandoned = Q(worker=None) | Q(worker__last_heartbeat__lt=Now() - timedelta(seconds=SILENT_SECONDS))
    jobs = ProcrastinateJob.objects.filter(abandoned, status="doing")
    for job in jobs.select_for_update(of=["self"], skip_locked=True):
        if job.attempts >= MAX_ATTEMPTS:
            _fail(job, delete=False)
            continue
        try:
            with transaction.atomic():
                app.job_manager.retry_job_by_id(job.id, retry_at=timezone.now())
        except UniqueViolation:
            _fail(job, delete=True)  # its twin is waiting, and will do the same work


def _fail(job: ProcrastinateJob, *, delete: bool) -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT procrastinate_finish_job_v1(%s, 'failed', %s)", [job.id, delete])
