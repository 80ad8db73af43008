"""What administrators see of agents: the published ones, and none of their text."""

from uuid import UUID

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from identities.agents.services import agents_unpublish, published_agents
from identities.models import Agent
from multimind.accounts.api.access import IsAdministrator
from multimind.web.api import caller, listed


class PublishedAgentSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    name = serializers.CharField()
    owner = serializers.CharField(source="owner.username")
    people = serializers.IntegerField(help_text="How many have met it.")
    files = serializers.IntegerField(source="file_count")


class PublishedAgents(GenericAPIView):
    permission_classes = [IsAdministrator]

    @extend_schema(responses=PublishedAgentSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The agents that are published to the site."""
        return listed(request, published_agents(), PublishedAgentSerializer)


class Unpublish(APIView):
    permission_classes = [IsAdministrator]

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, id: UUID) -> Response:
        """Make an agent private to its owner again."""
        if not agents_unpublish(administrator=caller(request), agents=Agent.objects.filter(pk=id)):
            raise Http404
        return Response(status=204)
