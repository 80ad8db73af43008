from uuid import UUID

from django.db import transaction
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from chat.access import own_conversation
from chat.conversations.loans import fact_lend_to_groups, facts_lent_to
from memory.api import facts
from memory.models import Fact
from multimind.web.api import caller, listed, validated


class GroupLendingSerializer(serializers.Serializer):
    lent_to_groups = serializers.ListField(
        child=serializers.UUIDField(),
        max_length=facts.MAX_BORROWERS,
        help_text="The group conversations whose agent and members may be told it.",
    )


class AnyFactChangeSerializer(facts.FactChangeSerializer, GroupLendingSerializer):
    pass


class GroupFactSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    text = serializers.CharField()
    said_at = serializers.DateTimeField(source="as_of")
    username = serializers.CharField(source="user.username", help_text="Whose it is.")


class LendableFact(facts.OneFact):
    @extend_schema(request=AnyFactChangeSerializer, responses=facts.FactSerializer)
    @transaction.atomic
    def patch(self, request: Request, id: UUID, fact_id: UUID) -> Response:
        """Lends, pins or corrects a fact. With new words or a new date it has a new id."""
        if change := validated(GroupLendingSerializer, request.data, partial=True):
            fact = get_object_or_404(Fact, user=caller(request), agent=id, pk=fact_id)
            fact_lend_to_groups(user=caller(request), fact=fact, to=change["lent_to_groups"])
        return super().patch(request, id, fact_id)


class GroupFacts(GenericAPIView):
    @extend_schema(responses=GroupFactSerializer(many=True))
    def get(self, request: Request, id: UUID) -> Response:
        """The facts that a group's members have lent it."""
        return listed(request, facts_lent_to(own_conversation(request.user, id).pk), GroupFactSerializer)
