"""Usage, added up by day, person and model; its cost by month and person; and the chart of its days."""

import math
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import F, Sum

from multimind.outbound.models import Disclosure
from multimind.outbound.usage import COUNTS, DAY, calls_since, costs_by, first_month_shown, start_of, today

MAX_DAYS = 366

UsageRow = dict[str, Any]

GRID_LINES = 4
DATE_LABELS = 5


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


@dataclass(frozen=True)
class Bar:
    day: UsageRow
    left: float
    middle: float
    width: float
    top: float
    reply_height: float
    prompt_top: float
    prompt_height: float
    labelled: bool


@dataclass(frozen=True)
class Chart:
    """The geometry of a bar chart. Lengths are percentages, so the drawing stretches and its text does not."""

    bars: list[Bar]
    grid: list[tuple[float, str]]  # each line's distance from the top, and its label


def daily_chart(days: list[UsageRow]) -> Chart:
    step = _round_up(max(day["tokens"] for day in days) / GRID_LINES)
    scale, slot = 100 / (step * GRID_LINES), 100 / len(days)
    label_every = math.ceil(len(days) / DATE_LABELS)
    bars = [
        Bar(
            day=day,
            left=(index + 0.15) * slot,
            middle=(index + 0.5) * slot,
            width=0.7 * slot,
            top=100 - day["tokens"] * scale,
            reply_height=day["completion_tokens"] * scale,
            prompt_top=100 - day["prompt_tokens"] * scale,
            prompt_height=day["prompt_tokens"] * scale,
            labelled=(len(days) - 1 - index) % label_every == 0,
        )
        for index, day in enumerate(days)
    ]
    return Chart(bars, [(100 - line * step * scale, _short(line * step)) for line in range(GRID_LINES + 1)])


def _round_up(value: float) -> int:
    """The next of 1, 2, 5, 10, 20, 50 and so on."""
    power = 10 ** math.floor(math.log10(max(value, 1)))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= value)


def _short(number: int) -> str:
    for size, suffix in ((10**9, "G"), (10**6, "M"), (10**3, "k")):
        if number >= size:
            return f"{number / size:g}{suffix}"
    return str(number)
