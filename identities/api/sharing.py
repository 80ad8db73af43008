from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from identities.access import usable_agent
from identities.api.profiles import ProfileSerializer, profile_response
from identities.profiles.services import field_share
from identities.profiles.sharing import grid
from multimind.web.api import caller, listed, validated


class CellSerializer(serializers.Serializer):
    agent = serializers.UUIDField(source="agent.pk")
    shared = serializers.BooleanField()
    override = serializers.CharField(help_text="The agent's own value for this field, which wins.")


class SharedFieldSerializer(serializers.Serializer):
    name = serializers.CharField()
    text = serializers.CharField()
    agents = CellSerializer(source="cells", many=True)


class TickSerializer(serializers.Serializer):
    agent = serializers.UUIDField()
    name = serializers.CharField()
    shared = serializers.BooleanField()


class Sharing(GenericAPIView):
    @extend_schema(responses=SharedFieldSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Each field of the shared profile, and which agents may see it."""
        return listed(request, grid(caller(request)), SharedFieldSerializer)

    @extend_schema(request=TickSerializer, responses=ProfileSerializer)
    def post(self, request: Request) -> Response:
        """Add one name to an agent's `inherit`, or take it out."""
        tick = validated(TickSerializer, request.data)
        agent = usable_agent(request.user, tick.pop("agent"))
        return profile_response(field_share(user=caller(request), agent=agent, **tick))
