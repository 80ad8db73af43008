"""When a repeating reminder is next due. It keeps its time on the wall clock, whatever the clocks do."""

import calendar
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from django.db import models
from django.utils.translation import gettext_lazy as _


class Repeat(models.TextChoices):
    ONCE = "once", _("Once")
    DAILY = "daily", _("Every day")
    WEEKDAYS = "weekdays", _("Every weekday")
    WEEKLY = "weekly", _("Every week")
    MONTHLY = "monthly", _("Every month")
    YEARLY = "yearly", _("Every year")


def next_due(repeat: str, first_day: date, time_of_day: time, zone: tzinfo, *, after: datetime) -> datetime:
    """The first time in the series that comes after `after`.

    An hour that the clocks repeat counts the first time round. One that they skip comes that much later.
    """
    day = max(first_day, after.astimezone(zone).date() - timedelta(days=1))
    while True:
        at = datetime.combine(day, time_of_day.replace(fold=0), zone).astimezone(UTC)
        if at > after and _falls_on(repeat, first_day, day):
            return at
        day += timedelta(days=1)


def _falls_on(repeat: str, first_day: date, day: date) -> bool:
    is_its_date = day.day == min(
        first_day.day, calendar.monthrange(day.year, day.month)[1]
    )  # or a shorter month's last
    return {
        Repeat.DAILY: True,
        Repeat.WEEKDAYS: day.weekday() < calendar.SATURDAY,
        Repeat.WEEKLY: day.weekday() == first_day.weekday(),
        Repeat.MONTHLY: is_its_date,
        Repeat.YEARLY: is_its_date and day.month == first_day.month,
    }[Repeat(repeat)]
