"""What an administrator does with deletion requests. Each act enters the audit log."""

from uuid import UUID

from django.contrib.admin.models import ADDITION
from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from multimind.accounts.administration import audit
from multimind.accounts.models import User
from multimind.errors import Conflict
from multimind.privacy.deletions import deletion_cancel, deletion_request, deletion_start
from multimind.privacy.models import DeletionRequest, Level


def queue() -> QuerySet[DeletionRequest]:
    """The deletion requests, each with its person's `username` for as long as there is one."""
    username = Subquery(User.objects.filter(pk=OuterRef("person_id")).values("username"))
    requests = DeletionRequest.objects.select_related("erasure").defer("erasure__items")
    return requests.annotate(username=username).order_by("-created_at")


@transaction.atomic
def request_file(*, by: User, user: User, scope: Level, agent_id: UUID | None = None) -> DeletionRequest:
    request = deletion_request(user=user, scope=scope, agent_id=agent_id, by_administrator=True)
    audit(by, request, [{"added": {}}], ADDITION)
    return request


@transaction.atomic
def request_cancel(*, by: User, request: DeletionRequest) -> None:
    deletion_cancel(request=request)
    audit(by, request, gettext_noop("Cancelled it."))


@transaction.atomic
def request_retry(*, by: User, request: DeletionRequest) -> None:
    if not DeletionRequest.objects.due().filter(pk=request.pk).exists():
        raise Conflict(_("Only a request that is due and not done can be tried again."))
    deletion_start(request=request)
    audit(by, request, gettext_noop("Tried it again."))
