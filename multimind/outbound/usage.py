"""What calls have used and cost, the daily quota, and a role's monthly budget. Days and months are in UTC."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Context, Decimal
from typing import Any

from django.db.models import DateField, F, Q, Sum
from django.db.models.functions import TruncDate, TruncMonth
from django.utils import timezone
from django.utils.translation import gettext as _

from multimind.accounts.models import SitePolicy, User
from multimind.errors import OverLimit
from multimind.llm.prices import UNKNOWN, Prices
from multimind.outbound.models import Disclosure, DisclosureQuerySet

COUNTS = ("requests", "prompt_tokens", "completion_tokens", "cached_tokens", "cost")
TOKENS = F("prompt_tokens") + F("completion_tokens")
DAY = TruncDate("created_at", tzinfo=UTC)

WARNING_SHARE = Decimal("0.8")
MONTHS_SHOWN = 12


def today() -> date:
    """The date in UTC, so that changing one's time zone does not start a new day."""
    return timezone.now().date()


def start_of(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


def count(
    disclosure: Disclosure,
    prompt_tokens: int,
    completion_tokens: int = 0,
    cached_tokens: int = 0,
    prices: Prices = UNKNOWN,
) -> None:
    """Adds what a call used to its record, unless the person is gone."""
    Disclosure.objects.filter(pk=disclosure.pk).update(
        prompt_tokens=prompt_tokens,
        completion_tokens=completion_tokens,
        cached_tokens=cached_tokens,
        cost=prices.cost(prompt_tokens, completion_tokens, cached_tokens),
    )


@dataclass(frozen=True)
class Quota:
    user: User
    daily_tokens: int | None

    @classmethod
    def of(cls, user: User) -> "Quota":
        return cls(user, SitePolicy.current().daily_tokens if user.daily_tokens is None else user.daily_tokens)

    def check(self) -> None:
        if self.daily_tokens is None:
            return
        calls = Disclosure.objects.filter(user=self.user, created_at__gte=start_of(today()))
        if calls.aggregate(tokens=Sum(TOKENS, default=0))["tokens"] >= self.daily_tokens:
            raise OverLimit(
                _(
                    "You have used today's quota of %(quota)s tokens. "
                    "It starts again at midnight UTC, or an administrator can raise it."
                )
                % {"quota": f"{self.daily_tokens:,}"}
            )


def dollars(amount: Decimal | None) -> str:
    """To the cent or, for less than a cent, to its first two digits."""
    if amount and amount < Decimal("0.01"):
        return f"${Context(prec=2).normalize(amount):f}"
    return f"${amount or 0:,.2f}"


def this_month() -> date:
    return today().replace(day=1)


def calls_since(month: date) -> DisclosureQuerySet:
    return Disclosure.objects.to_providers().filter(created_at__gte=start_of(month))


def costs_by(calls: DisclosureQuerySet, *keys: str) -> list[dict[str, Any]]:
    """For each `month` and value of the keys: `tokens`, `site_cost` and `own_cost`. The newest and dearest first."""
    monthly = calls.annotate(month=TruncMonth("created_at", DateField(), tzinfo=UTC)).values("month", *keys)
    sums = monthly.annotate(
        tokens=Sum(TOKENS),
        site_cost=Sum("cost", filter=Q(own_key=False), default=0),
        own_cost=Sum("cost", filter=Q(own_key=True), default=0),
    )
    return list(sums.order_by("-month", "-site_cost", "-tokens", *keys))


def first_month_shown() -> date:
    month = this_month()
    for _earlier in range(MONTHS_SHOWN - 1):
        month = (month - timedelta(days=1)).replace(day=1)
    return month


@dataclass(frozen=True)
class Budget:
    """What the site will pay for one person this month, and what it has paid."""

    amount: Decimal
    spent: Decimal

    @property
    def is_spent(self) -> bool:
        return self.spent >= self.amount

    @property
    def warning(self) -> str:
        """What to tell the person, once most of it is gone."""
        words = {"spent": dollars(self.spent), "budget": dollars(self.amount)}
        if self.spent < WARNING_SHARE * self.amount:
            return ""
        if self.is_spent:
            return (
                _(
                    "This month's budget of %(budget)s is spent. "
                    "Choose a free model, add your own key, or ask an administrator."
                )
                % words
            )
        return _("You have used %(spent)s of this month's budget of %(budget)s.") % words


def budget_of(user: User) -> Budget | None:
    if (amount := user.role.monthly_budget) is None:
        return None
    paid = calls_since(this_month()).filter(user=user, own_key=False)
    return Budget(amount, paid.aggregate(spent=Sum("cost", default=0))["spent"])


def own_usage(user: User) -> dict[str, Any]:
    """The person's `budget`, their costs in recent `months`, and this month's by `models`."""
    return {
        "budget": budget_of(user),
        "months": costs_by(calls_since(first_month_shown()).filter(user=user)),
        "models": costs_by(calls_since(this_month()).filter(user=user), "name", "model"),
    }
