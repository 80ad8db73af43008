"""A person's routes for their own account, keys and devices."""

from typing import Any
from uuid import UUID

from allauth.usersessions.models import UserSession
from django.conf import settings
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.response import Response

from multimind.accounts.confirming import must_confirm
from multimind.accounts.devices import describe, devices_of, devices_sign_out
from multimind.accounts.keys import key_create, key_revoke
from multimind.accounts.models import ApiKey, User
from multimind.accounts.people import preferences_update
from multimind.accounts.roles import Role
from multimind.database.jobs import pending_count
from multimind.web.routes import Route, Routes


class OwnRoleSerializer(serializers.ModelSerializer):
    class Meta:
        model = Role
        fields = ["id", "name", "web_search", "may_make_agents", "may_publish", "monthly_budget"]


class MeSerializer(serializers.ModelSerializer):
    role = OwnRoleSerializer(read_only=True)
    language = serializers.ChoiceField(settings.LANGUAGES, required=False)
    administrator = serializers.BooleanField(source="is_staff", read_only=True)
    pending_jobs = serializers.SerializerMethodField(help_text="How many of this person's jobs are due or running.")

    class Meta:
        model = User
        read_only_fields = ["id", "username", "locked"]
        fields = [*read_only_fields, "administrator", "role", *User.PREFERENCES, "pending_jobs"]

    def get_pending_jobs(self, user: User) -> int:
        return pending_count(user.pk)

    def to_representation(self, instance: User) -> dict[str, Any]:
        return super().to_representation(instance) | {"language": instance.language or settings.LANGUAGE_CODE}


class ApiKeySerializer(serializers.ModelSerializer):
    agent = serializers.UUIDField(
        source="agent_id",
        required=False,
        allow_null=True,
        help_text="Limits the key to chatting with this agent or, with a `scope`, to its memory at `/mcp`.",
    )

    class Meta:
        model = ApiKey
        fields = ["id", "name", "hint", "agent", "scope", "created_at", "last_used_at"]


class NewApiKeySerializer(ApiKeySerializer):
    key = serializers.CharField(read_only=True, help_text="The secret. It is never shown again.")

    class Meta(ApiKeySerializer.Meta):
        fields = [*ApiKeySerializer.Meta.fields, "key"]


class DeviceSerializer(serializers.ModelSerializer):
    name = serializers.SerializerMethodField()

    class Meta:
        model = UserSession
        fields = ["id", "name", "ip", "user_agent", "created_at"]

    def get_name(self, device: UserSession) -> str:
        return describe(device)


class AccountRoutes(Routes):
    @Route("GET", "me/", answer=MeSerializer, name="me")
    def me(self) -> User:
        """The caller's account and preferences."""
        return self.user

    @Route("PATCH", "me/", body=MeSerializer, answer=MeSerializer)
    def change(self) -> User:
        """Change preferences."""
        return preferences_update(user=self.user, **self.changes)

    @Route("GET", "keys/", lists=ApiKeySerializer)
    def keys(self) -> QuerySet[ApiKey]:
        """The caller's API keys, without their secrets."""
        return self.user.api_keys.all()

    @Route("POST", "keys/", body=ApiKeySerializer, answer=NewApiKeySerializer, status=201)
    def make_key(self) -> Response:
        """Make an API key. For one that is not limited to an agent, a browser needs a fresh sign-in."""
        if not (self.given.get("agent_id") or self.request.auth) and must_confirm(self.request._request):
            raise PermissionDenied(_("Sign in again before you make a key with full access."))
        key, secret = key_create(user=self.user, **self.given)
        return Response({**ApiKeySerializer(key).data, "key": secret}, 201)

    @Route("DELETE", "keys/<uuid:id>/")
    def revoke_key(self, id: UUID) -> None:
        """Revoke an API key."""
        key_revoke(user=self.user, key=get_object_or_404(self.user.api_keys, pk=id))

    @Route("GET", "devices/", lists=DeviceSerializer)
    def devices(self) -> list[UserSession]:
        """The browsers in which the caller is signed in."""
        return devices_of(self.user)

    @Route("DELETE", "devices/<int:id>/")
    def sign_out(self, id: int) -> None:
        """Sign out in one browser."""
        devices_sign_out(user=self.user, ids=[get_object_or_404(UserSession, user=self.user, pk=id).pk])
