from functools import cached_property
from typing import Any

from rest_framework import serializers

from multimind.privacy.forgetting import MAX_ITEMS
from multimind.privacy.models import Cause, DeletionRequest, Erasure, Kept, Level
from multimind.privacy.receipts import Timeline
from multimind.privacy.registry import Key, Reason, key_of
from multimind.privacy.topics import MAX_QUERY_CHARACTERS
from multimind.privacy.upkeep.models import Step


def _sentences(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), help_text=help_text)


class ItemSerializer(serializers.Serializer):
    kind = serializers.CharField()
    id = serializers.UUIDField()


def keys_of(items: list[dict[str, Any]]) -> list[Key]:
    return [key_of(item["kind"], item["id"]) for item in items]


class TopicSerializer(serializers.Serializer):
    query = serializers.CharField(max_length=MAX_QUERY_CHARACTERS)


class SearchSerializer(TopicSerializer):
    agent = serializers.UUIDField(required=False, allow_null=True)
    weaker = serializers.BooleanField(default=False, help_text="Also list what has only some words, or related ones.")
    related = serializers.BooleanField(default=False, help_text="Also list what is near in meaning, or came from it.")
    ticked = serializers.ListField(
        child=ItemSerializer(),
        required=False,
        max_length=MAX_ITEMS,
        help_text="What `related` starts from, in place of all that has the words.",
    )
    send_query = serializers.BooleanField(default=False, help_text="Let an outside embedder be sent the query.")


class PlaceSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    title = serializers.CharField()
    turns = serializers.IntegerField(help_text="How many of its turns are the caller's.")


class MatchSerializer(ItemSerializer):
    text = serializers.CharField()
    agent = serializers.UUIDField(source="agent_id", allow_null=True)
    created_at = serializers.DateTimeField()
    weak = serializers.BooleanField()
    reason = serializers.ChoiceField(Reason.choices)
    conversation = PlaceSerializer(allow_null=True)
    reply = serializers.CharField(help_text="How a turn's reply begins.")
    pictures = serializers.ListField(child=serializers.UUIDField(), help_text="The attachments that are pictures.")


class FindingsSerializer(serializers.Serializer):
    results = MatchSerializer(many=True)
    next = serializers.URLField(allow_null=True, help_text="Always null.")
    capped = serializers.BooleanField(help_text="Older matches were left out. Erase these and search again.")


class ChoiceSerializer(serializers.Serializer):
    items = ItemSerializer(many=True)
    keep_messages = serializers.BooleanField(default=False, help_text="Picked turns only leave memory.")
    remove_empty = serializers.BooleanField(default=False, help_text="Also remove the conversations left empty.")


class ForgetSerializer(ChoiceSerializer):
    search = SearchSerializer(required=False, help_text="The search that found them, to count what is left of it.")


class ErasurePlanSerializer(serializers.Serializer):
    kind = serializers.CharField()
    count = serializers.IntegerField()
    quotes = serializers.ListField(child=serializers.CharField())


class PreviewSerializer(serializers.Serializer):
    results = ErasurePlanSerializer(many=True)
    next = serializers.URLField(allow_null=True)
    changes = _sentences("Each other agent, profile or group that will change, in words.")
    stays = _sentences("The copies that will stay, in words.")
    self_written = _sentences("What the agent wrote into itself during these turns, which `keep_agent` keeps.")


class ChoicePreviewSerializer(PreviewSerializer):
    emptied = PlaceSerializer(many=True, help_text="The conversations left empty, which `remove_empty` removes.")


class MentionsSerializer(serializers.Serializer):
    agent = serializers.UUIDField(allow_null=True, help_text="Null for the shared profile and templates.")
    count = serializers.IntegerField()


class ReceiptSerializer(serializers.Serializer):
    """Receipts from release 1.0 have no `cause`, `scope`, `agent` or `kept`."""

    id = serializers.UUIDField()
    erased_at = serializers.DateTimeField()
    cause = serializers.ChoiceField(Cause.choices, required=False)
    scope = serializers.CharField(required=False, help_text="`items`, `conversations`, `memory`, `agent` or `account`.")
    agent = serializers.UUIDField(required=False, allow_null=True, help_text="The one agent that it was about.")
    kept = serializers.ListField(child=serializers.ChoiceField(Kept.choices), required=False)
    counts = serializers.DictField(child=serializers.IntegerField())
    remaining = serializers.IntegerField(help_text="Rows found on checking again afterwards.")
    mentions_left = serializers.IntegerField(required=False, help_text="After a search: what it still finds.")
    still_sent = serializers.IntegerField(required=False, help_text="After a search: what `forgetting/check/` listed.")
    mentions_elsewhere = MentionsSerializer(many=True, required=False, help_text="After a search of one agent.")
    beyond_reach = serializers.JSONField(
        help_text="`providers` that were sent it, and any `tool_servers`, `search_engines` and `keys`; "
        "`replies` that recalled it; `backups`."
    )
    scrubbed_at = serializers.DateTimeField(allow_null=True, help_text="When its bytes left the disk.")
    scrub_due_at = serializers.DateTimeField(allow_null=True, help_text="When they should, while it waits for a scrub.")
    scrub_remaining = serializers.ListField(
        child=serializers.ChoiceField(Step.choices), help_text="The steps that a scrub could not do."
    )
    backups_until = serializers.DateTimeField(
        allow_null=True, help_text="When the last of the site's own backups that can hold it goes. Null if none does."
    )

    @cached_property
    def _timeline(self) -> Timeline:
        return Timeline()

    def to_representation(self, erasure: Erasure) -> dict[str, Any]:
        return super().to_representation(self._timeline.receipt(erasure))


class ForgottenSerializer(serializers.Serializer):
    receipt = ReceiptSerializer()


class DeletionScopeSerializer(serializers.Serializer):
    scope = serializers.ChoiceField(Level.choices[1:])
    agent = serializers.UUIDField(required=False, allow_null=True, help_text="For the scope `agent`.")
    keep_agent = serializers.BooleanField(default=False, help_text="For that scope: keep the agent's name and files.")


class NewDeletionRequestSerializer(DeletionScopeSerializer):
    confirm = serializers.CharField(required=False, help_text="For the scope `account`: the username.")


class DeletionRequestSerializer(serializers.ModelSerializer):
    agent = serializers.UUIDField(source="agent_id", allow_null=True)
    receipt = ReceiptSerializer(source="erasure", allow_null=True)

    class Meta:
        model = DeletionRequest
        fields = ["id", "scope", "agent", "status", "created_at", "due_at", "receipt"]
