from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat.forgetting.sorting import MAX_CANDIDATES, Sorting
from multimind.privacy.api.serializers import ItemSerializer, TopicSerializer, keys_of
from multimind.privacy.topics import Topic
from multimind.web.api import caller, validated


class SortSerializer(TopicSerializer):
    items = serializers.ListField(child=ItemSerializer(), max_length=MAX_CANDIDATES)
    send = serializers.BooleanField(default=False, help_text="Without it nothing is sent, and `proposed` is null.")


class SortedSerializer(serializers.Serializer):
    providers = serializers.ListField(child=serializers.CharField(), help_text="Who gets the query and the excerpts.")
    count = serializers.IntegerField(help_text="How many of the items they get.")
    proposed = ItemSerializer(many=True, allow_null=True)


class Sort(APIView):
    @extend_schema(request=SortSerializer, responses=SortedSerializer)
    def post(self, request: Request) -> Response:
        """Ask each agent's model which of these items are about a topic. Nothing is erased."""
        asked = validated(SortSerializer, request.data)
        sorting = Sorting.plan(caller(request), Topic.parse(asked["query"]), keys_of(asked["items"]))
        proposed = sorting.proposals() if asked["send"] else None
        answer = {"providers": sorting.providers, "count": sorting.count, "proposed": proposed}
        return Response(SortedSerializer(answer).data)
