"""The administrators' routes, which mirror the console's queue of deletion requests."""

from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from identities.api.deletions import DeletionRequestSerializer, DeletionScopeSerializer, agent_in_scope
from multimind.accounts.api.access import IsAdministrator
from multimind.accounts.models import User
from multimind.privacy import deletions
from multimind.privacy.models import DeletionRequest, Level
from multimind.web.api import caller, validated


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
        return deletions.queue()

    @extend_schema(request=RequestOnBehalfSerializer, responses={201: QueuedRequestSerializer})
    def create(self, request: Request) -> Response:
        """File a request on someone's behalf."""
        asked = validated(RequestOnBehalfSerializer, request.data)
        if asked["confirm"] != asked["person"].username:
            raise ValidationError({"confirm": _("Type that person's username to confirm.")})
        user, scope = asked["person"], Level(asked["scope"])
        filed = deletions.request_file(by=caller(request), user=user, scope=scope, agent_id=agent_in_scope(user, asked))
        return Response(self.get_serializer(self.get_queryset().get(pk=filed.pk)).data, 201)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: UUID) -> Response:
        """Cancel a request during its grace period, and unlock the account."""
        deletions.request_cancel(by=caller(request), request=self.get_object())
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: UUID) -> Response:
        """Try a failed request again now."""
        deletions.request_retry(by=caller(request), request=self.get_object())
        return self.retrieve(request)
