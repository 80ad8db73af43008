"""Setting, changing and cancelling reminders."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, tzinfo
from typing import Any
from uuid import UUID

from allauth.account.models import EmailAddress
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db.models import Func, Value
from django.shortcuts import get_object_or_404
from django.utils import dateparse, timezone, translation
from django.utils.translation import gettext as _

from chat.models import ChatRole, Conversation, Message
from chat.reminders.models import MAX_CHARACTERS, Reminder
from chat.reminders.schedule import Repeat, next_due
from multimind.accounts.models import User
from multimind.database.locks import writing
from multimind.text import storable

REMINDER = "reminder"  # the kind of item, for erasure
MAX_WAITING = 500
YEARS = range(2000, 2200)


def time_from(text: str) -> datetime:
    """The time that a model wrote. It has no zone unless the text names one."""
    with suppress(ValueError):
        if ":" in text and (at := dateparse.parse_datetime(text.strip())):
            return at
    raise ValidationError({"at": _("Give the date and the time of day, such as 2027-03-14T09:00.")})


def address_of(user: User) -> str | None:
    """The address that the person has confirmed, if the site sends mail."""
    confirmed = EmailAddress.objects.filter(user=user, verified=True).order_by("-primary")
    return confirmed.values_list("email", flat=True).first() if settings.SENDS_MAIL else None


def reminder_set(
    *, user: User, conversation: Conversation, source_id: UUID, at: datetime, message: str, repeat: str = Repeat.ONCE
) -> Reminder:
    """Sets a reminder during a turn. Versions of the reply that set the same one share it."""
    reminder = Reminder(user=user, conversation=conversation, source_id=source_id, message=_checked(message))
    reminder.set_in = translation.get_language() or "en"
    with writing(user.pk):
        reply = get_object_or_404(
            conversation.messages, source=source_id, role=ChatRole.ASSISTANT, current=True, is_reminder=False
        )
        _schedule(reminder, at, repeat)
        same = Reminder.objects.waiting().filter(source=source_id, at=reminder.at, repeat=repeat)
        reminder = same.filter(message=reminder.message).select_for_update().first() or reminder
        reminder.reply_ids = list(dict.fromkeys([*reminder.reply_ids, reply.pk]))
        reminder.save()
    return reminder


def reminders_carry_on(reply: Message, heir: Message) -> None:
    """Lets a continued or reworded reply keep the original's reminders."""
    own = Reminder.objects.filter(source=reply.source_id, reply_ids__contains=[reply.pk])
    own.update(reply_ids=Func("reply_ids", Value(heir.pk), function="array_append"))


def reminders_paused_by(message: Message) -> int:
    """How many reminders of later turns would pause, if a new branch began at this message."""
    later = message.conversation.messages.filter(current=True, position__gt=message.position, is_reminder=False)
    return (
        Reminder.objects.to_come().filter(source__in=later.values("source")).exclude(source=message.source_id).count()
    )


def reminder_change(*, reminder: Reminder, at: datetime | None = None, repeat: str = "", **fields: Any) -> None:
    """Changes its `message`, `by_mail`, time or repetition. A new time also wakes one that is over or cancelled."""
    with _held(reminder) as now:
        now.message, now.by_mail = _checked(fields.get("message", now.message)), fields.get("by_mail", now.by_mail)
        if at or repeat not in ("", now.repeat):
            _schedule(now, at or now.at, repeat or now.repeat)


def reminder_cancel(*, reminder: Reminder) -> bool:
    """Returns whether it is cancelled, which one that has arrived is not."""
    with _held(reminder) as now:
        if now.status == Reminder.Status.WAITING:
            now.status = Reminder.Status.CANCELLED
    return now.status == Reminder.Status.CANCELLED


def reminders_follow_zone(*, user: User, old: tzinfo, **signal: Any) -> None:
    """Moves the next of each series to the same day and time on the person's new clock, so none is lost or doubled."""
    for reminder in Reminder.objects.waiting().filter(user=user).exclude(repeat=Repeat.ONCE).select_for_update():
        reminder.at = datetime.combine(reminder.at.astimezone(old).date(), reminder.time_of_day, user.zone)
        reminder.save(update_fields=["at"])


@contextmanager
def _held(reminder: Reminder) -> Iterator[Reminder]:
    """The reminder as it is now, locked against its own arrival, and saved afterwards."""
    with writing(reminder.user_id):
        now = get_object_or_404(Reminder.objects.select_for_update(), pk=reminder.pk)
        yield now
        now.save()


def _checked(message: str) -> str:
    message = storable(message).strip()
    if not 0 < len(message) <= MAX_CHARACTERS:
        error = _("Say what to be reminded of, in at most %(limit)d characters.")
        raise ValidationError({"message": error % {"limit": MAX_CHARACTERS}})
    return message


def _schedule(reminder: Reminder, at: datetime, repeat: str) -> None:
    """Makes it wait for `at`, which without a zone is on the person's clock. A series may have begun in the past."""
    zone, now = reminder.user.zone, timezone.now()
    if repeat not in Repeat.values:
        raise ValidationError(
            {"repeat": _("A reminder repeats in one of these ways: %(ways)s.") % {"ways": ", ".join(Repeat.values)}}
        )
    if at.year not in YEARS:
        raise ValidationError(
            {"at": _("The year must lie between %(first)d and %(last)d.") % {"first": YEARS[0], "last": YEARS[-1]}}
        )
    if Reminder.objects.waiting().filter(user=reminder.user).exclude(pk=reminder.pk).count() >= MAX_WAITING:
        raise ValidationError(
            _("At most %(limit)d reminders can wait at once. Cancel one first.") % {"limit": MAX_WAITING}
        )
    local = at.astimezone(zone) if at.tzinfo else at.replace(tzinfo=zone)
    reminder.first_day, reminder.time_of_day = local.date(), local.time()
    reminder.status, reminder.repeat = Reminder.Status.WAITING, repeat
    reminder.at = (
        local.astimezone(UTC)
        if repeat == Repeat.ONCE
        else next_due(repeat, local.date(), local.time(), zone, after=now)
    )
    if reminder.at <= now:
        error = _("That time has passed. It is now %(now)s.")
        raise ValidationError({"at": error % {"now": f"{now.astimezone(zone):%Y-%m-%d %H:%M}"}})
