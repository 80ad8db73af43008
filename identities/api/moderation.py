"""What administrators see of agents: the published ones, and none of their text."""

from uuid import UUID

from django.db.models import QuerySet
from django.http import Http404
from rest_framework import serializers

from identities.agents.services import agents_unpublish, published_agents
from identities.models import Agent
from multimind.accounts.api.access import IsAdministrator
from multimind.web.routes import Route, Routes


class PublishedAgentSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    name = serializers.CharField()
    owner = serializers.CharField(source="owner.username")
    people = serializers.IntegerField(help_text="How many have met it.")
    files = serializers.IntegerField(source="file_count")


class ModerationRoutes(Routes):
    permission_classes = [IsAdministrator]

    @Route("GET", lists=PublishedAgentSerializer)
    def published(self) -> QuerySet[Agent]:
        """The agents that are published to the site."""
        return published_agents()

    @Route("POST", "<uuid:id>/unpublish/")
    def unpublish(self, id: UUID) -> None:
        """Make an agent private to its owner again."""
        if not agents_unpublish(administrator=self.user, agents=Agent.objects.filter(pk=id)):
            raise Http404
