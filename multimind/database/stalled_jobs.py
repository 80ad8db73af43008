"""Jobs whose worker died. They stay `doing`, and block their lock, until someone puts them back."""

from datetime import timedelta

from django.db import connection, transaction
from django.db.models import Q
from django.db.models.functions import Now
from procrastinate.contrib.django.models import ProcrastinateJob

from multimind.database.jobs import retry

SILENT_SECONDS = 30
MAX_ATTEMPTS = 10  # beyond this, the job itself is likely what kills its worker


@transaction.atomic
def requeue() -> None:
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
