"""Reminders, and the browsers that they are pushed to."""

from typing import Any
from uuid import UUID

from allauth.usersessions.models import UserSession
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.response import Response

from chat.access import own_reminder
from chat.reminders import push
from chat.reminders.models import MAX_CHARACTERS, PushSubscription, Reminder
from chat.reminders.schedule import Repeat
from chat.reminders.services import reminder_cancel, reminder_change
from multimind.outbound.push import Browser, site_key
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


class PushKeySerializer(serializers.Serializer):
    key = serializers.CharField(help_text="The `applicationServerKey` to subscribe with, in base64url.")


class BrowserKeysSerializer(serializers.Serializer):
    p256dh = serializers.CharField(max_length=100)
    auth = serializers.CharField(max_length=30)


class NewPushSubscriptionSerializer(serializers.Serializer):
    endpoint = serializers.RegexField(r"^[!-~]+$", max_length=2000)
    keys = BrowserKeysSerializer()


class PushWordsSerializer(serializers.Serializer):
    with_words = serializers.BooleanField(help_text="Whether a notification shows what the reminder says.")


class PushSubscriptionSerializer(PushWordsSerializer):
    id = serializers.UUIDField()
    name = serializers.CharField()
    is_this_browser = serializers.SerializerMethodField()
    created_at = serializers.DateTimeField()

    def get_is_this_browser(self, subscription: PushSubscription) -> bool:
        return self.context["request"].COOKIES.get(push.COOKIE) == str(subscription.pk)


class PushRoutes(Routes):
    @Route("GET", "push-key/", answer=PushKeySerializer, name="push-key")
    def key(self) -> dict[str, str]:
        """The site's public key for Web Push."""
        return {"key": site_key()}

    @Route("GET", "push-subscriptions/", lists=PushSubscriptionSerializer, name="push-subscriptions")
    def all(self) -> QuerySet[PushSubscription]:
        """The browsers that the caller's reminders are pushed to."""
        return push.subscriptions_of(self.user)

    @Route(
        "POST", "push-subscriptions/", body=NewPushSubscriptionSerializer, answer=PushSubscriptionSerializer, status=201
    )
    def subscribe(self) -> Response:
        """Push reminders to a browser, without their words. The body is the Push API's subscription, as JSON."""
        browser = Browser(self.given["endpoint"], **self.given["keys"])
        device = UserSession.objects.filter(user=self.user, session_key=self.request.session.session_key).first()
        made = push.subscribe(user=self.user, browser=browser, device=device)
        response = self.respond(made)
        push.browser_mark(self.request, response, made)
        return response

    @Route("PATCH", "push-subscriptions/<uuid:id>/", body=PushWordsSerializer, answer=PushSubscriptionSerializer)
    def change(self, id: UUID) -> PushSubscription:
        """Let one browser's notifications show the reminders' words, or stop that."""
        subscription = get_object_or_404(push.subscriptions_of(self.user), pk=id)
        subscription.with_words = self.given["with_words"]
        push.words_allow(person_id=self.user.pk, subscription_id=id, allowed=subscription.with_words)
        return subscription

    @Route("DELETE", "push-subscriptions/<uuid:id>/")
    def unsubscribe(self, id: UUID) -> None:
        """Stop pushing to one browser."""
        subscription = get_object_or_404(push.subscriptions_of(self.user), pk=id)
        push.unsubscribe(person_id=self.user.pk, subscription_id=subscription.pk)
