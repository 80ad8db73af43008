from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from identities.access import known_agent
from memory.events.activity import activity
from memory.events.embedding import embedding_progress
from memory.models import Event
from memory.recall.lookup import rank
from multimind.web.api import caller, listed, validated
from multimind.web.pagination import Pagination

MAX_DAYS = 1000
MAX_RANKED = 2000


class EventSerializer(serializers.ModelSerializer):
    id = serializers.UUIDField(help_text="Also the id of its turn.")
    text = serializers.CharField(help_text="`said` and `replied` together.")

    class Meta:
        model = Event
        fields = ["id", "text", "said", "replied", "created_at", "conversation_id", "message_ids"]


class EventFilter(serializers.Serializer):
    q = serializers.CharField(required=False, allow_blank=True, help_text="Ranks the events as a reply would.")
    since = serializers.DateTimeField(required=False, help_text="Inclusive.")
    until = serializers.DateTimeField(required=False, help_text="Exclusive.")


class ActivityFilter(serializers.Serializer):
    days = serializers.IntegerField(min_value=1, max_value=MAX_DAYS, default=90)


class ActivityDaySerializer(serializers.Serializer):
    day = serializers.DateField()
    events = serializers.IntegerField()


class EmbeddingProgressSerializer(serializers.Serializer):
    embedded = serializers.IntegerField(help_text="Events that have vectors from the present embedder.")
    total = serializers.IntegerField()
    keywords_only = serializers.BooleanField(help_text="Only local models are allowed, and the embedder is not one.")


class Memories(GenericAPIView):
    @extend_schema(parameters=[EventFilter], responses=EventSerializer(many=True))
    def get(self, request: Request, id: UUID) -> Response:
        """The turns that this agent remembers: newest first or, with `q`, best first."""
        user, agent = caller(request), known_agent(request.user, id)
        period = validated(EventFilter, request.query_params)
        if query := period.pop("q", ""):
            page = Pagination()
            reach = page.get_offset(request) + (page.get_limit(request) or 0) + 1
            return listed(request, rank(user, agent, query, limit=min(reach, MAX_RANKED), **period), EventSerializer)
        return listed(request, Event.objects.of(user, agent).within(**period), EventSerializer)


class Activity(GenericAPIView):
    @extend_schema(parameters=[ActivityFilter], responses=ActivityDaySerializer(many=True))
    def get(self, request: Request, id: UUID) -> Response:
        """How many events each recent day has, oldest first."""
        counts = activity(
            caller(request), known_agent(request.user, id), **validated(ActivityFilter, request.query_params)
        )
        return listed(request, [{"day": day, "events": count} for day, count in counts.items()], ActivityDaySerializer)


class MemoryEmbedding(APIView):
    @extend_schema(responses=EmbeddingProgressSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        """How far embedding has come, after an import or a change of embedder."""
        return Response(
            EmbeddingProgressSerializer(embedding_progress(caller(request), known_agent(request.user, id))).data
        )
