"""Requests to erase a person's memory, everything with one agent, or their account, and the administrators' queue."""

from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from identities.access import known_agent
from multimind.accounts.api.access import IsAdministrator
from multimind.accounts.models import User
from multimind.privacy import administration, deletions
from multimind.privacy.api import PAGING, PreviewSerializer, ReceiptSerializer, preview_response
from multimind.privacy.models import DeletionRequest, Level
from multimind.web.api import caller, validated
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


class QueuedRequestSerializer(DeletionRequestSerializer):
    person = serializers.UUIDField(source="person_id")
    username = serializers.CharField(allow_null=True, help_text="Null once the account is gone.")

    class Meta(DeletionRequestSerializer.Meta):
        fields = [*DeletionRequestSerializer.Meta.fields, "person", "username", "by_administrator"]


class RequestOnBehalfSerializer(DeletionScopeSerializer):
    person = serializers.PrimaryKeyRelatedField(queryset=User.objects.all(), pk_field=serializers.UUIDField())
    confirm = serializers.CharField(help_text="That person's username.")


class DeletionQueue(viewsets.ReadOnlyModelViewSet):
    """Everyone's deletion requests, newest first."""

    permission_classes = [IsAdministrator]
    serializer_class = QueuedRequestSerializer
    lookup_value_converter = "uuid"

    def get_queryset(self) -> QuerySet[DeletionRequest]:
        return administration.queue()

    @extend_schema(request=RequestOnBehalfSerializer, responses={201: QueuedRequestSerializer})
    def create(self, request: Request) -> Response:
        """File a request on someone's behalf."""
        asked = validated(RequestOnBehalfSerializer, request.data)
        if asked["confirm"] != asked["person"].username:
            raise ValidationError({"confirm": _("Type that person's username to confirm.")})
        user, scope = asked["person"], Level(asked["scope"])
        filed = administration.request_file(
            by=caller(request), user=user, scope=scope, agent_id=agent_in_scope(user, asked)
        )
        return Response(self.get_serializer(self.get_queryset().get(pk=filed.pk)).data, 201)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: UUID) -> Response:
        """Cancel a request during its grace period, and unlock the account."""
        administration.request_cancel(by=caller(request), request=self.get_object())
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: UUID) -> Response:
        """Try a failed request again now."""
        administration.request_retry(by=caller(request), request=self.get_object())
        return self.retrieve(request)
