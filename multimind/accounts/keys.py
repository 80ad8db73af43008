"""API keys. They are long and random, so a fast hash is as safe as a slow one."""

import hashlib
import secrets
from datetime import timedelta
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from multimind.accounts.models import ApiKey, User
from multimind.database.choices import lasting
from multimind.database.locks import writing

MAX_KEYS = 100
LAST_USE_PRECISION = timedelta(minutes=5)

_USABLE = ApiKey.objects.filter(user__is_active=True).select_related("user__role")


def key_create(*, user: User, name: str, agent_id: UUID | None = None, scope: str = "") -> tuple[ApiKey, str]:
    """Makes a key. Returns its row and its secret, which cannot be had again."""
    if scope and not usable_agents(user).filter(pk__in=[agent_id]).exists():
        raise Http404 if agent_id else ValidationError({"agent": _("A key to a memory must name its agent.")})
    secret = f"mm-{secrets.token_urlsafe(32)}"
    key = ApiKey(user=user, name=name, agent_id=agent_id, scope=scope, hint=secret[:7], digest=_digest(secret))
    with writing(user.pk):
        if user.api_keys.count() >= MAX_KEYS:
            raise ValidationError(_("You have %(limit)d API keys. Revoke one first.") % {"limit": MAX_KEYS})
        key.full_clean()
        key.save()
    return key, secret


def usable_agents(user: User) -> QuerySet:
    """The person's own agents and the published ones. Their app lies above this one, so the relation leads there."""
    return user.agents.model.objects.usable_by(user)


def key_revoke(*, user: User, key: ApiKey) -> None:
    _key_delete(person_id=user.pk, key_id=key.pk)


@lasting("key_revoked")
def _key_delete(*, person_id: UUID, key_id: UUID) -> None:
    ApiKey.objects.filter(user=person_id, pk=key_id).delete()


def key_use(secret: str) -> ApiKey | None:
    """The key with this secret, if its owner is active."""
    try:
        key = _USABLE.get(digest=_digest(secret))
    except ApiKey.DoesNotExist:
        return None
    now = timezone.now()
    if not key.last_used_at or now - key.last_used_at > LAST_USE_PRECISION:
        ApiKey.objects.filter(pk=key.pk).update(last_used_at=now)
    return key


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
