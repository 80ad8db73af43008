from uuid import UUID

from procrastinate.contrib.django import app

from multimind.database.jobs import RETRY
from multimind.privacy import deletions
from multimind.privacy.models import DeletionRequest


@app.task(name="multimind.privacy.tasks.carry_out_deletion", retry=RETRY)
def carry_out_deletion(user_id: str, request_id: str) -> None:
    deletions.deletion_carry_out(UUID(request_id))


@app.periodic(cron="*/5 * * * *")
@app.task(name="multimind.privacy.tasks.start_due_deletions", queueing_lock="start_due_deletions")
def start_due_deletions(timestamp: int) -> None:
    """Starts the requests whose grace period is over, and any that failed."""
    for request in DeletionRequest.objects.due():
        deletions.deletion_start(request=request)
