from collections.abc import Iterable
from typing import Any

from rest_framework import serializers

from identities.api.routes import OfAgent
from memory.events.embedding import EmbeddingProgress, embedding_progress
from memory.models import Event
from memory.recall.lookup import rank
from multimind.web.api import Pagination
from multimind.web.routes import Route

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


class EventRoutes(OfAgent):
    @Route("GET", query=EventFilter, lists=EventSerializer)
    def search(self) -> Iterable[Event]:
        """The turns that this agent remembers: newest first or, with `q`, best first."""
        agent, period = self.agent, self.query
        if words := period.pop("q", ""):
            page = Pagination()
            reach = page.get_offset(self.request) + (page.get_limit(self.request) or 0) + 1
            return rank(self.user, agent, words, limit=min(reach, MAX_RANKED), **period)
        return Event.objects.of(self.user, agent).within(**period)

    @Route("GET", "activity/", query=ActivityFilter, lists=ActivityDaySerializer)
    def days(self) -> list[dict[str, Any]]:
        """How many events each recent day has, oldest first."""
        counts = Event.objects.activity(self.user, self.agent, **self.query)
        return [{"day": day, "events": count} for day, count in counts.items()]

    @Route("GET", "embedding/", answer=EmbeddingProgressSerializer)
    def embedding(self) -> EmbeddingProgress:
        """How far embedding has come, after an import or a change of embedder."""
        return embedding_progress(self.user, self.agent)
