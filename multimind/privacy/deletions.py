"""Deletion requests: filed at once, and carried out by the worker.

What an administrator does with one enters the audit log, which names the request, and so never the person.
"""

from datetime import timedelta
from typing import Any
from uuid import UUID, uuid4

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from multimind.accounts.models import SitePolicy, User
from multimind.database.choices import lasting
from multimind.database.jobs import Priority, enqueue
from multimind.errors import Conflict
from multimind.privacy.erasure import erase
from multimind.privacy.models import Cause, DeletionRequest, Erasure, Level
from multimind.privacy.scopes import Scope

Status = DeletionRequest.Status


def deletion_scope(user: User, level: Level, agent_id: UUID | None = None) -> Scope:
    if level != Level.AGENT:
        return Scope(user, level)
    if not agent_id:
        raise ValidationError({"agent": _("Choose an agent.")})
    return Scope(user, level, agent_id)


def check_an_administrator_remains(user: User) -> None:
    others = User.objects.exclude(pk=user.pk).filter(locked=False)
    if user.is_staff and others.exists() and not others.filter(is_staff=True, is_active=True).exists():
        raise ValidationError(_("This is the site's only administrator. Give someone else that role first."))


@transaction.atomic
def deletion_request(
    *, user: User, scope: Level, agent_id: UUID | None = None, by_administrator: bool = False, keep_agent: bool = False
) -> DeletionRequest:
    """Files a deletion request. An account is locked until it is erased, which is after the site's grace period."""
    agent_id = deletion_scope(user, scope, agent_id).agent_id
    grace = timedelta(days=SitePolicy.current().grace_days if scope == Level.ACCOUNT else 0)
    if scope == Level.ACCOUNT:
        check_an_administrator_remains(user)
    asked: dict[str, Any] = {
        "person_id": user.pk,
        "scope": scope,
        "agent_id": agent_id,
        "keep_agent": keep_agent and bool(agent_id),
    }
    if twin := DeletionRequest.objects.open().filter(**asked).first():
        return twin
    now, id = timezone.now(), uuid4()
    _request_file(**asked, id=id, by_administrator=by_administrator, created_at=now, due_at=now + grace)
    request = DeletionRequest.objects.get(pk=id)
    if not grace:
        deletion_start(request=request)
    return request


@lasting("deletion_requested")
def _request_file(*, person_id: UUID, scope: Level, **fields: Any) -> None:
    DeletionRequest.objects.create(person_id=person_id, scope=scope, **fields)
    if scope == Level.ACCOUNT:
        User.objects.filter(pk=person_id).update(locked=True)


@lasting("deletion_cancelled")
def request_withdraw(*, person_id: UUID, request_id: UUID) -> None:
    DeletionRequest.objects.filter(pk=request_id).update(status=Status.CANCELLED)
    User.objects.filter(pk=person_id).update(locked=False)


@lasting("deletion_done")
def _request_end(*, person_id: UUID, request_id: UUID, erasure_id: UUID | None) -> None:
    erasure = Erasure.objects.filter(pk__in=[erasure_id]).values("pk")
    DeletionRequest.objects.filter(pk=request_id).update(status=Status.DONE, erasure=erasure)


def deletion_start(*, request: DeletionRequest) -> None:
    from multimind.privacy.tasks import carry_out_deletion  # it imports this module

    once = f"deletion:{request.pk}"
    enqueue(carry_out_deletion, priority=Priority.LIVE, once=once, user_id=request.person_id, request_id=request.pk)


@transaction.atomic
def deletion_cancel(*, request: DeletionRequest) -> None:
    if not DeletionRequest.objects.open().select_for_update().filter(pk=request.pk, due_at__gt=timezone.now()):
        raise Conflict(_("This request can no longer be cancelled."))
    request_withdraw(person_id=request.person_id, request_id=request.pk)
    request.status = Status.CANCELLED


def deletion_carry_out(request_id: UUID) -> None:
    """Carries out a request that is due.

    The erasure and the request's end commit together, so a crash leaves the request open.
    """
    due = DeletionRequest.objects.due().filter(pk=request_id)
    try:
        with transaction.atomic():
            # A second job for a long erasure must not wait for it, holding one of the worker's places.
            for request in due.select_for_update(skip_locked=True):
                if user := User.objects.filter(pk=request.person_id).first():
                    cause = Cause.ADMINISTRATOR if request.by_administrator else Cause.REQUEST
                    scope = Scope(user, Level(request.scope), request.agent_id, cause=cause)
                    request.erasure = erase(scope.keeping_agent(request.keep_agent))
                _request_end(person_id=request.person_id, request_id=request.pk, erasure_id=request.erasure_id)
    except Exception:
        due.update(status=Status.FAILED)
        raise
