from uuid import UUID

from allauth.usersessions.models import UserSession
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework.exceptions import PermissionDenied
from rest_framework.response import Response

from multimind.accounts.api.serializers import ApiKeySerializer, DeviceSerializer, MeSerializer, NewApiKeySerializer
from multimind.accounts.confirming import must_confirm
from multimind.accounts.devices import devices_of, devices_sign_out
from multimind.accounts.keys import key_create, key_revoke
from multimind.accounts.models import ApiKey, User
from multimind.accounts.people import preferences_update
from multimind.web.routes import Route, Routes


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
