"""Erasing conversations whose time is up: temporary ones, and those idle for longer than their person chose."""

from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Greatest
from django.utils import timezone

from chat.conversations.services import conversations_scope
from chat.models import Conversation
from multimind.accounts.models import User
from multimind.database.locks import erasing
from multimind.privacy.erasure import erase
from multimind.privacy.models import Cause
from multimind.privacy.scopes import Scope

# The hour to spare covers the wait for the job that erases them.
TEMPORARY_LIFE = timedelta(hours=23)


def idle_for(user: User, days: int | None) -> QuerySet[Any]:
    """The person's conversations, pinned or not, that have been idle so long.

    One that they imported or joined is idle only since then.
    """
    own = Conversation.objects.for_user(user).annotate(idle_since=Greatest("updated_at", "memberships__created_at"))
    return own.filter(idle_since__lt=timezone.now() - timedelta(days=days)) if days else own.none()


def expiring(user: User, days: int | None) -> QuerySet[Any]:
    return idle_for(user, days).filter(pinned=False)


def expiry_scope(user: User, conversations: QuerySet[Conversation], cause: Cause = Cause.EXPIRY) -> Scope:
    """What the expiry of these conversations erases. Nobody is there to ask, so each agent keeps its name and files."""
    return conversations_scope(user, list(conversations.values_list("pk", flat=True)), keep_agent=True, cause=cause)


def conversations_expire() -> None:
    over = Conversation.objects.filter(temporary=True, created_at__lt=timezone.now() - TEMPORARY_LIFE)
    for user in User.objects.filter(pk__in=over.values("memberships__user")):
        _erase(user, over.filter(memberships__user=user), Cause.TEMPORARY)
    for user in User.objects.exclude(keep_days=None):
        if (due := expiring(user, user.keep_days)).exists():
            _erase(user, due, Cause.EXPIRY)


def _erase(user: User, conversations: QuerySet[Conversation], cause: Cause) -> None:
    with erasing(user.pk):
        if conversations.exists():
            erase(expiry_scope(user, conversations, cause))
