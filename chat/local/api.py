from typing import Any
from uuid import UUID

from django.db.models import OuterRef, QuerySet, Subquery
from rest_framework import serializers

from chat.conversations.kept_local import local_turns, turns_release
from chat.local import marks
from chat.models import Message
from identities.api.routes import OfAgent
from multimind.web.routes import Route


class LocalTurnSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    conversation = serializers.UUIDField()
    text = serializers.CharField(help_text="Its first message.")
    created_at = serializers.DateTimeField()


class ReleaseSerializer(serializers.Serializer):
    turns = serializers.ListField(child=serializers.UUIDField(), required=False, help_text="By default, all of them.")


class ReleasedSerializer(serializers.Serializer):
    released = serializers.IntegerField(help_text="How many turns.")


class MarkSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(marks.KINDS, read_only=True)
    id = serializers.UUIDField(read_only=True)
    text = serializers.CharField(read_only=True)
    kept_local = serializers.BooleanField()


class KeptLocalRoutes(OfAgent):
    @Route("GET", lists=LocalTurnSerializer)
    def turns(self) -> QuerySet:
        """The turns that go only to local models, with all that came from them. Newest first."""
        first = Message.objects.filter(source=OuterRef("pk")).order_by("position", "-current")[:1]
        about: dict[str, Any] = {
            "conversation": Subquery(first.values("conversation")),
            "text": Subquery(first.values("content")),
        }
        return local_turns(self.user, self.agent).annotate(**about).order_by("-created_at", "id")

    @Route("POST", "release/", body=ReleaseSerializer, answer=ReleasedSerializer)
    def release(self) -> dict[str, int]:
        """Let outside providers be sent those turns. What the caller marked one by one stays local."""
        return {"released": turns_release(user=self.user, agent=self.agent, ids=self.given.get("turns"))}

    @Route("GET", "items/", lists=MarkSerializer)
    def items(self) -> list[marks.Markable]:
        """The facts, profile fields and documents that the caller can keep local one by one."""
        return marks.choices_of(self.user, self.agent)

    @Route("PUT", "items/<uuid:item_id>/", body=MarkSerializer)
    def mark(self, item_id: UUID) -> None:
        """Keep one of them local, or lift that mark."""
        marks.mark_set(user=self.user, agent=self.agent, id=item_id, **self.given)


urlpatterns = KeptLocalRoutes.under("agents/<uuid:id>/kept-local/")
