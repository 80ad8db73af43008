"""Usage, added up by day, person and model, and its cost by month and person."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import F, Sum

from multimind.outbound.models import Disclosure
from multimind.outbound.usage import COUNTS, DAY, calls_since, costs_by, first_month_shown, start_of, today

MAX_DAYS = 366

UsageRow = dict[str, Any]


@dataclass(frozen=True)
class UsageReport:
    """Usage over a period. Every row has the `COUNTS`, and `tokens` for prompts and replies together."""

    total: UsageRow
    days: list[UsageRow]
    people: list[UsageRow]
    models: list[UsageRow]


def usage_report(days: int) -> UsageReport:
    period = [today() - timedelta(days=ago) for ago in reversed(range(days))]
    usage = Disclosure.objects.to_providers().filter(created_at__gte=start_of(period[0]))
    usage = usage.annotate(day=DAY, username=F("user__username"), provider=F("name"))

    def by(*keys: str) -> list[UsageRow]:
        sums = usage.values_list(*keys).annotate(*(Sum(count) for count in COUNTS)).order_by(*keys)
        rows = [_with_tokens(dict(zip(keys + COUNTS, row, strict=True))) for row in sums]
        return sorted(rows, key=lambda row: -row["tokens"])

    used = {row["day"]: row for row in by("day")}
    daily = [used.get(day) or _with_tokens({"day": day} | dict.fromkeys(COUNTS, 0)) for day in period]
    total = _with_tokens({count: sum(row[count] for row in daily) for count in COUNTS})
    return UsageReport(total, daily, by("username"), by("provider", "model"))


def monthly_costs() -> list[UsageRow]:
    """The last twelve months, newest first, each with its `people`."""
    calls = calls_since(first_month_shown()).annotate(username=F("user__username"))
    people = costs_by(calls, "username")
    return [month | {"people": [row for row in people if row["month"] == month["month"]]} for month in costs_by(calls)]


def _with_tokens(row: UsageRow) -> UsageRow:
    return row | {"tokens": row["prompt_tokens"] + row["completion_tokens"]}
