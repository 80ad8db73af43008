"""The routes of facts that may involve a group, since `memory` knows nothing of groups."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from chat.access import own_conversation
from chat.conversations.loans import fact_lend_to_groups, facts_lent_to
from identities.access import known_agent
from memory.api.facts import FactRemovalSerializer, FactSerializer, NewFactSerializer, with_details
from memory.facts import lending, services
from memory.models import Fact
from multimind.privacy.models import Erasure
from multimind.web.routes import Route, Routes

MAX_BORROWERS = 200


class AnyFactChangeSerializer(NewFactSerializer):
    lent_to = serializers.ListField(
        child=serializers.UUIDField(), max_length=MAX_BORROWERS, help_text="The other agents that may be told it."
    )
    lent_to_groups = serializers.ListField(
        child=serializers.UUIDField(),
        max_length=MAX_BORROWERS,
        help_text="The group conversations whose agent and members may be told it.",
    )


class GroupFactSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    text = serializers.CharField()
    said_at = serializers.DateTimeField(source="as_of")
    username = serializers.CharField(source="user.username", help_text="Whose it is.")


class LoanRoutes(Routes):
    @Route("PATCH", "agents/<uuid:id>/facts/<uuid:fact_id>/", body=AnyFactChangeSerializer, answer=FactSerializer)
    @transaction.atomic
    def change(self, id: UUID, fact_id: UUID) -> Fact:
        """Lends, pins or corrects a fact. With new words or a new date it has a new id."""
        user, agent = self.user, known_agent(self.user, id)
        fact = get_object_or_404(Fact.objects.of(user, agent).distinct_statements(), pk=fact_id)
        if "lent_to_groups" in self.changes:
            fact_lend_to_groups(user=user, fact=fact, to=self.changes.pop("lent_to_groups"))
        if "lent_to" in self.changes:
            lending.fact_lend(user=user, agent=agent, fact_id=fact_id, to=self.changes.pop("lent_to"))
        if "pinned" in self.changes:
            services.fact_pin(user=user, agent=agent, fact_id=fact_id, pinned=self.changes.pop("pinned"))
        if self.changes:
            fact = services.fact_correct(user=user, agent=agent, fact_id=fact_id, **self.changes)
        return with_details(fact)

    @Route("DELETE", "agents/<uuid:id>/facts/<uuid:fact_id>/", answer=FactRemovalSerializer)
    def erase(self, id: UUID, fact_id: UUID) -> Erasure:
        """Erases a fact, and brings back any that it replaced. Its words leave recall, and stay in the chat."""
        return services.fact_remove(user=self.user, agent=known_agent(self.user, id), fact_id=fact_id)

    @Route("GET", "conversations/<uuid:id>/facts/", lists=GroupFactSerializer)
    def of_group(self, id: UUID) -> QuerySet[Fact]:
        """The facts that a group's members have lent it."""
        return facts_lent_to(own_conversation(self.user, id).pk)
