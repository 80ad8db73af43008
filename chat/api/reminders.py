from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from rest_framework import serializers

from chat.access import own_reminder
from chat.reminders.models import MAX_CHARACTERS, Reminder
from chat.reminders.schedule import Repeat
from chat.reminders.services import reminder_cancel, reminder_change
from multimind.web.api import validated
from multimind.web.routes import Route, Routes


class ReminderChangeSerializer(serializers.Serializer):
    at = serializers.DateTimeField(help_text="When it is next due. Without an offset, in the caller's time zone.")
    message = serializers.CharField(max_length=MAX_CHARACTERS)
    repeat = serializers.ChoiceField(Repeat.choices)
    by_mail = serializers.BooleanField(help_text="Whether a mail tells of it, on a site that sends mail.")


class ReminderSerializer(ReminderChangeSerializer):
    id = serializers.UUIDField()
    conversation = serializers.UUIDField(source="conversation_id")
    status = serializers.CharField(help_text="`waiting`, `arrived` or `cancelled`.")
    paused = serializers.BooleanField(help_text="Whether the reply that set it is on another branch.")
    arrived_at = serializers.DateTimeField(allow_null=True, help_text="When it last arrived.")


class ReminderFilter(serializers.Serializer):
    paused = serializers.BooleanField(default=False, help_text="Instead, those that wait on another branch.")
    arrived_since = serializers.DateTimeField(required=False, help_text="Instead, those that have arrived since then.")


class ReminderRoutes(Routes):
    @Route("GET", query=ReminderFilter, lists=ReminderSerializer, name="reminders")
    def all(self) -> QuerySet[Reminder]:
        """The reminders that are still to come, the soonest first. An agent sets them, when asked to."""
        wanted = validated(ReminderFilter, self.request.query_params.dict())
        own: Any = Reminder.objects.for_user(self.user)
        if since := wanted.get("arrived_since"):
            return own.filter(arrived_at__gt=since).order_by("-arrived_at")
        return own.waiting().filter(paused=wanted["paused"])

    @Route("GET", "<uuid:id>/", answer=ReminderSerializer)
    def read(self, id: UUID) -> Reminder:
        """One reminder."""
        return own_reminder(self.user, id)

    @Route("PATCH", "<uuid:id>/", body=ReminderChangeSerializer, answer=ReminderSerializer)
    def change(self, id: UUID) -> Reminder:
        """Change a reminder. A new `at` also sets again one that has arrived or was cancelled."""
        reminder_change(reminder=own_reminder(self.user, id), **self.changes)
        return own_reminder(self.user, id)

    @Route("DELETE", "<uuid:id>/")
    def cancel(self, id: UUID) -> None:
        """Cancel a reminder. Its card stays in the conversation."""
        reminder_cancel(reminder=own_reminder(self.user, id))
