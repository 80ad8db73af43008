from uuid import UUID

from allauth.usersessions.models import UserSession
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.response import Response

from chat.reminders import push
from chat.reminders.models import PushSubscription
from multimind.outbound.push import Browser, site_key
from multimind.web.routes import Route, Routes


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
