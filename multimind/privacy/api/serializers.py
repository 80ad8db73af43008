from rest_framework import serializers

from multimind.privacy.models import DeletionRequest, Level


class SearchSerializer(serializers.Serializer):
    query = serializers.CharField(max_length=500)
    agent = serializers.UUIDField(required=False, allow_null=True)


class ItemSerializer(serializers.Serializer):
    kind = serializers.CharField()
    id = serializers.UUIDField()


class MatchSerializer(ItemSerializer):
    text = serializers.CharField()
    agent = serializers.UUIDField(source="agent_id", allow_null=True)
    created_at = serializers.DateTimeField()


class ChoiceSerializer(serializers.Serializer):
    items = ItemSerializer(many=True)
    keep_messages = serializers.BooleanField(default=False, help_text="Picked turns only leave memory.")


class DoomedSerializer(serializers.Serializer):
    kind = serializers.CharField()
    count = serializers.IntegerField()
    quotes = serializers.ListField(child=serializers.CharField())


class ReceiptSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    erased_at = serializers.DateTimeField()
    counts = serializers.DictField(child=serializers.IntegerField())
    remaining = serializers.IntegerField(help_text="Rows found on checking again afterwards.")
    beyond_reach = serializers.JSONField(
        help_text="`providers` that were sent it, `replies` that recalled it, `backups`."
    )


class ForgottenSerializer(serializers.Serializer):
    receipt = ReceiptSerializer()


class NewDeletionRequestSerializer(serializers.Serializer):
    scope = serializers.ChoiceField(Level.choices[1:])
    agent = serializers.UUIDField(required=False, allow_null=True, help_text="For the scope `agent`.")
    confirm = serializers.CharField(required=False, help_text="For the scope `account`: the username.")


class DeletionRequestSerializer(serializers.ModelSerializer):
    agent = serializers.UUIDField(source="agent_id", allow_null=True)
    receipt = ReceiptSerializer(allow_null=True)

    class Meta:
        model = DeletionRequest
        fields = ["id", "scope", "agent", "status", "created_at", "due_at", "receipt"]
