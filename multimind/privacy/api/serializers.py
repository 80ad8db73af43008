from rest_framework import serializers

from multimind.privacy.models import DeletionRequest, Level
from multimind.privacy.topics import MAX_QUERY_CHARACTERS


class SearchSerializer(serializers.Serializer):
    query = serializers.CharField(max_length=MAX_QUERY_CHARACTERS)
    agent = serializers.UUIDField(required=False, allow_null=True)
    weaker = serializers.BooleanField(default=False, help_text="Also list matches that have only some of the words.")


class ItemSerializer(serializers.Serializer):
    kind = serializers.CharField()
    id = serializers.UUIDField()


class MatchSerializer(ItemSerializer):
    text = serializers.CharField()
    agent = serializers.UUIDField(source="agent_id", allow_null=True)
    created_at = serializers.DateTimeField()
    weak = serializers.BooleanField()


class FindingsSerializer(serializers.Serializer):
    results = MatchSerializer(many=True)
    next = serializers.URLField(allow_null=True, help_text="Always null.")
    capped = serializers.BooleanField(help_text="Older matches were left out. Erase these and search again.")


class ChoiceSerializer(serializers.Serializer):
    items = ItemSerializer(many=True)
    keep_messages = serializers.BooleanField(default=False, help_text="Picked turns only leave memory.")


class ForgetSerializer(ChoiceSerializer):
    search = SearchSerializer(required=False, help_text="The search that found them, to count what is left of it.")


class DoomedSerializer(serializers.Serializer):
    kind = serializers.CharField()
    count = serializers.IntegerField()
    quotes = serializers.ListField(child=serializers.CharField())


class ReceiptSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    erased_at = serializers.DateTimeField()
    counts = serializers.DictField(child=serializers.IntegerField())
    remaining = serializers.IntegerField(help_text="Rows found on checking again afterwards.")
    mentions_left = serializers.IntegerField(required=False, help_text="After a search: what it still finds.")
    beyond_reach = serializers.JSONField(
        help_text="`providers` that were sent it, `replies` that recalled it, `backups`."
    )


class ForgottenSerializer(serializers.Serializer):
    receipt = ReceiptSerializer()


class DeletionScopeSerializer(serializers.Serializer):
    scope = serializers.ChoiceField(Level.choices[1:])
    agent = serializers.UUIDField(required=False, allow_null=True, help_text="For the scope `agent`.")


class NewDeletionRequestSerializer(DeletionScopeSerializer):
    confirm = serializers.CharField(required=False, help_text="For the scope `account`: the username.")


class DeletionRequestSerializer(serializers.ModelSerializer):
    agent = serializers.UUIDField(source="agent_id", allow_null=True)
    receipt = ReceiptSerializer(allow_null=True)

    class Meta:
        model = DeletionRequest
        fields = ["id", "scope", "agent", "status", "created_at", "due_at", "receipt"]
