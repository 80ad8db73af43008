"""Counting calls to models, and the daily quota."""

from collections.abc import Iterable
from datetime import date
from uuid import UUID

from django.db import connection
from django.db.models import F, Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from multimind.accounts.models import SitePolicy, User
from multimind.database.locks import writing
from multimind.errors import OverLimit
from multimind.llm import refusals
from multimind.llm.models import Usage

COUNTS = ("requests", "prompt_tokens", "completion_tokens", "cached_tokens")
TOKENS = F("prompt_tokens") + F("completion_tokens")

# The ORM's upsert can overwrite a column but not add to it.
_ADD = """
    INSERT INTO llm_usage AS u
        (user_id, agent_id, day, provider, model, requests, prompt_tokens, completion_tokens, cached_tokens)
    SELECT id, %s::uuid, %s::date, %s, %s, %s, %s, %s, %s FROM accounts_user WHERE id = %s
    ON CONFLICT ON CONSTRAINT usage_once DO UPDATE SET
        requests = u.requests + excluded.requests,
        prompt_tokens = u.prompt_tokens + excluded.prompt_tokens,
        completion_tokens = u.completion_tokens + excluded.completion_tokens,
        cached_tokens = u.cached_tokens + excluded.cached_tokens
"""


def today() -> date:
    """The date in UTC, so that changing one's time zone does not start a new day."""
    return timezone.now().date()


def record(
    user_id: UUID,
    agent_id: UUID | None,
    provider: str,
    model: str,
    *,
    prompt_tokens: int = 0,
    completion_tokens: int = 0,
    cached_tokens: int = 0,
    refused: Iterable[str] = (),
) -> None:
    """Counts one call, and notes for the administrator what its server refused.

    Record failed calls too: receipts list every provider that was sent the text.
    """
    with writing(user_id):
        add(
            Usage(
                user_id=user_id,
                agent_id=agent_id,
                day=today(),
                provider=provider,
                model=model,
                requests=1,
                prompt_tokens=prompt_tokens,
                completion_tokens=completion_tokens,
                cached_tokens=cached_tokens,
            )
        )
        refusals.record(provider, model, refused)


def add(usage: Usage) -> None:
    """Adds these counts to their day's row, unless the person is gone."""
    key = [usage.agent_id, usage.day, usage.provider, usage.model]
    with connection.cursor() as cursor:
        cursor.execute(_ADD, [*key, *(getattr(usage, count) for count in COUNTS), usage.user_id])


def check_quota(user: User) -> None:
    quota = SitePolicy.current().daily_tokens if user.daily_tokens is None else user.daily_tokens
    if quota is None:
        return
    used = Usage.objects.filter(user=user, day=today()).aggregate(tokens=Sum(TOKENS, default=0))["tokens"]
    if used >= quota:
        raise OverLimit(
            _(
                "You have used today's quota of %(quota)s tokens. "
                "It starts again at midnight UTC, or an administrator can raise it."
            )
            % {"quota": f"{quota:,}"}
        )
