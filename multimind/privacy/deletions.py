"""Deletion requests: filed at once, and carried out by the worker."""

from datetime import timedelta
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from multimind.accounts.models import SitePolicy, User
from multimind.errors import Conflict
from multimind.jobs import Priority, enqueue
from multimind.privacy.erasure import erase
from multimind.privacy.models import DeletionRequest, Level
from multimind.privacy.scopes import Scope

Status = DeletionRequest.Status


def open_requests() -> QuerySet[DeletionRequest]:
    """A failed one is tried again."""
    return DeletionRequest.objects.filter(status__in=[Status.PENDING, Status.FAILED])


@transaction.atomic
def deletion_request(
    *, user: User, scope: Level, agent_id: UUID | None = None, by_administrator: bool = False
) -> DeletionRequest:
    """An account is locked until it is erased, which is after the site's grace period."""
    from multimind.privacy.tasks import carry_out_deletion  # it imports this module

    if scope == Level.AGENT and not agent_id:
        raise ValidationError({"agent": _("Choose an agent.")})
    agent_id = agent_id if scope == Level.AGENT else None
    grace = timedelta(days=SitePolicy.current().grace_days if scope == Level.ACCOUNT else 0)
    if scope == Level.ACCOUNT:
        User.objects.filter(pk=user.pk).update(locked=True)
    if twin := open_requests().filter(person_id=user.pk, scope=scope, agent_id=agent_id).first():
        return twin
    request = DeletionRequest.objects.create(
        person_id=user.pk,
        scope=scope,
        agent_id=agent_id,
        by_administrator=by_administrator,
        due_at=timezone.now() + grace,
    )
    if not grace:
        enqueue(carry_out_deletion, priority=Priority.LIVE, user_id=user.pk, request_id=request.pk)
    return request


@transaction.atomic
def deletion_cancel(*, request: DeletionRequest) -> None:
    if not open_requests().filter(pk=request.pk, due_at__gt=timezone.now()).update(status=Status.CANCELLED):
        raise Conflict(_("This request can no longer be cancelled."))
    User.objects.filter(pk=request.person_id).update(locked=False)
    request.status = Status.CANCELLED


def deletion_carry_out(request_id: UUID) -> None:
    """The erasure and the request's end commit together, so a crash leaves the request open."""
    due = open_requests().filter(pk=request_id, due_at__lte=timezone.now())
    try:
        with transaction.atomic():
            for request in due.select_for_update():
                if user := User.objects.filter(pk=request.person_id).first():
                    request.erasure = erase(Scope(user, Level(request.scope), request.agent_id))
                request.status = Status.DONE
                request.save()
    except Exception:
        due.update(status=Status.FAILED)
        raise
