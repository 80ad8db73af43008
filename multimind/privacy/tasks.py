from uuid import UUID

from django.utils import timezone
from procrastinate.contrib.django import app

from multimind.jobs import RETRY, enqueue
from multimind.privacy import deletions


@app.task(retry=RETRY)
def carry_out_deletion(user_id: str, request_id: str) -> None:
    deletions.deletion_carry_out(UUID(request_id))


@app.periodic(cron="*/5 * * * *")
@app.task(queueing_lock="start_due_deletions")
def start_due_deletions(timestamp: int) -> None:
    """Those whose grace period is over, and any that failed."""
    for request in deletions.open_requests().filter(due_at__lte=timezone.now()):
        enqueue(carry_out_deletion, once=f"deletion:{request.pk}", user_id=request.person_id, request_id=request.pk)
