from typing import Any

from django.utils import timezone
from rest_framework import serializers

from chat.imports.readers.values import array
from chat.imports.records import ExportRow, LeftOut, SkipReason
from chat.imports.restoring.ids import ExportTally
from chat.models import ChatRole, Message
from chat.reminders.models import Reminder
from chat.reminders.schedule import Repeat, next_due
from chat.reminders.services import REMINDER, YEARS


class ExportedReminder(serializers.ModelSerializer):
    created_at = serializers.DateTimeField()

    class Meta:
        model = Reminder
        exclude = ["id", "user", "conversation", "source", "reply_ids"]

    def validate(self, fields: dict[str, Any]) -> dict[str, Any]:
        if fields["at"].year not in YEARS or fields["first_day"].year not in YEARS:
            raise serializers.ValidationError("year")
        return fields


def reminder_restore(tally: ExportTally, row: ExportRow) -> None:
    """Restores a reminder to a turn that this import added. Times that have passed since the export do not arrive."""
    user, now = tally.run.user, timezone.now()
    tally.check_not_erased(row.fields.get("id"), REMINDER)
    added = tally.run.additions.filter(source__in=tally.sources_found([row.fields.get("source_id")]).values())
    turn = Message.objects.filter(user=user, source__in=added.values("source")).first()
    if not turn or tally.find(Reminder.objects.filter(user=user), row.fields.get("id")):
        raise LeftOut(SkipReason.ALREADY)
    place = {"user": user, "conversation_id": turn.conversation_id, "source_id": turn.source_id}
    given = ExportedReminder(data=row.fields)
    if not given.is_valid():
        raise LeftOut(SkipReason.BROKEN)
    reminder = Reminder(id=tally.new_id(row.fields["id"]), **place, **given.validated_data)
    replies = Message.objects.filter(source=turn.source_id, role=ChatRole.ASSISTANT, is_reminder=False)
    # An export of release 2.0 names no replies, so there it belongs to them all.
    named = tally.found(replies, array(row.fields.get("reply_ids"))).values()
    reminder.reply_ids = list(named or replies.values_list("pk", flat=True))
    if reminder.status == Reminder.Status.WAITING and reminder.at <= now:
        if reminder.repeat == Repeat.ONCE:
            reminder.status = Reminder.Status.CANCELLED
        else:
            reminder.at = next_due(reminder.repeat, reminder.first_day, reminder.time_of_day, user.zone, after=now)
    reminder.save()
    tally.created["reminders"] += 1
