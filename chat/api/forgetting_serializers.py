from typing import Any

from rest_framework import serializers

from chat.forgetting.erasing import MAX_ITEMS
from chat.forgetting.findings import Key, key_of
from chat.forgetting.sorting import MAX_CANDIDATES
from memory.subjects.reasons import MatchReason
from multimind.privacy.api import PreviewSerializer, ReceiptSerializer
from multimind.privacy.topics import MAX_QUERY_CHARACTERS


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
    reason = serializers.ChoiceField(MatchReason.choices)
    conversation = PlaceSerializer(allow_null=True)
    reply = serializers.CharField(help_text="How a turn's reply begins.")
    pictures = serializers.ListField(child=serializers.UUIDField(), help_text="The attachments that are pictures.")


class FindingsSerializer(serializers.Serializer):
    results = MatchSerializer(many=True)
    next = serializers.URLField(allow_null=True, help_text="Always null.")
    capped = serializers.BooleanField(help_text="Older matches were left out. Erase these and search again.")


class ChosenItemSerializer(ItemSerializer):
    keep = serializers.CharField(
        required=False, allow_blank=True, help_text="Of a turn: the words of its message that stay."
    )


class ChoiceSerializer(serializers.Serializer):
    items = ChosenItemSerializer(many=True)
    keep_messages = serializers.BooleanField(default=False, help_text="Picked turns only leave memory.")
    remove_empty = serializers.BooleanField(default=False, help_text="Also remove the conversations left empty.")


class ForgetSerializer(ChoiceSerializer):
    search = SearchSerializer(required=False, help_text="The search that found them, to count what is left of it.")


class ChoicePreviewSerializer(PreviewSerializer):
    emptied = PlaceSerializer(many=True, help_text="The conversations left empty, which `remove_empty` removes.")


class ForgottenSerializer(serializers.Serializer):
    receipt = ReceiptSerializer()


class SortSerializer(TopicSerializer):
    items = serializers.ListField(child=ItemSerializer(), max_length=MAX_CANDIDATES)
    send = serializers.BooleanField(default=False, help_text="Without it nothing is sent, and `proposed` is null.")


class SortedSerializer(serializers.Serializer):
    providers = serializers.ListField(child=serializers.CharField(), help_text="Who gets the query and the excerpts.")
    count = serializers.IntegerField(help_text="How many of the items they get.")
    proposed = ItemSerializer(many=True, allow_null=True)
