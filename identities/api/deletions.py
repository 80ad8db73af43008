"""A person's requests to erase their memory, everything with one agent, or their account."""

from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from identities.access import known_agent
from multimind.accounts.models import User
from multimind.privacy import deletions
from multimind.privacy.api import PAGING, PreviewSerializer, ReceiptSerializer, preview_response
from multimind.privacy.models import DeletionRequest, Level
from multimind.web.routes import Route, Routes


class DeletionScopeSerializer(serializers.Serializer):
    scope = serializers.ChoiceField(Level.choices[1:])
    agent = serializers.UUIDField(required=False, allow_null=True, help_text="For the scope `agent`.")
    keep_agent = serializers.BooleanField(default=False, help_text="For that scope: keep the agent's name and files.")


class NewDeletionRequestSerializer(DeletionScopeSerializer):
    confirm = serializers.CharField(required=False, help_text="For the scope `account`: the username.")


class DeletionRequestSerializer(serializers.ModelSerializer):
    agent = serializers.UUIDField(source="agent_id", allow_null=True)
    receipt = ReceiptSerializer(source="erasure", allow_null=True)

    class Meta:
        model = DeletionRequest
        fields = ["id", "scope", "agent", "status", "created_at", "due_at", "receipt"]


def agent_in_scope(user: User, asked: dict[str, Any]) -> UUID | None:
    """The agent that a request names. One that the person cannot have data with is not found."""
    return known_agent(user, asked["agent"]).pk if asked["scope"] == Level.AGENT and asked.get("agent") else None


class DeletionRoutes(Routes):
    allowed_when_locked = True

    @Route("GET", lists=DeletionRequestSerializer)
    def all(self) -> QuerySet[DeletionRequest]:
        """The caller's deletion requests, newest first."""
        return DeletionRequest.objects.filter(person_id=self.user.pk).select_related("erasure").order_by("-created_at")

    @Route("POST", body=NewDeletionRequestSerializer, answer=DeletionRequestSerializer, status=201)
    def file(self) -> DeletionRequest:
        """Erase all memory, everything with one agent, or the account."""
        user, asked = self.user, self.given
        if not self.request.auth:
            raise PermissionDenied(_("Use an API key, or the privacy centre, which asks for your password."))
        if asked["scope"] == Level.ACCOUNT and asked.get("confirm") != user.username:
            raise ValidationError({"confirm": _("Type your username to confirm.")})
        return deletions.deletion_request(
            user=user, scope=Level(asked["scope"]), agent_id=agent_in_scope(user, asked), keep_agent=asked["keep_agent"]
        )

    @Route("POST", "<uuid:id>/cancel/", answer=DeletionRequestSerializer)
    def cancel(self, id: UUID) -> DeletionRequest:
        """Cancel a request during the site's grace period."""
        filed = get_object_or_404(DeletionRequest, pk=id, person_id=self.user.pk)
        deletions.deletion_cancel(request=filed)
        return filed


class DeletionPreviewRoutes(Routes):
    @Route("POST", "preview/", body=DeletionScopeSerializer, answer=PreviewSerializer, parameters=PAGING)
    def preview(self) -> Response:
        """What a deletion request would take, in counts. Nothing is erased."""
        scope = deletions.deletion_scope(self.user, Level(self.given["scope"]), agent_in_scope(self.user, self.given))
        return preview_response(self.request, scope.keeping_agent(self.given["keep_agent"]), quotes=0)


class DeletionStatusRoutes(Routes):
    permission_classes = ()
    throttle_classes = ()

    def perform_authentication(self, request: Request) -> None:
        """Puts off authentication until it is needed, since the key of an erased account is no longer known."""

    @Route("GET", "<uuid:id>/", answer=DeletionRequestSerializer)
    def read(self, id: UUID) -> DeletionRequest:
        """A request's status and receipt. It needs no key once the account is gone."""
        try:
            reader = self.request.user.pk
        except AuthenticationFailed:
            reader = None
        filed = get_object_or_404(DeletionRequest, pk=id)
        if not filed.is_readable_by(reader):
            raise Http404 if reader else NotAuthenticated
        return filed
