from rest_framework import serializers

from chat.imports.models import Import
from chat.imports.records import ImportFormat
from multimind.privacy.api import ErasurePlanSerializer


class UploadSerializer(serializers.Serializer):
    file = serializers.FileField()
    agent = serializers.UUIDField(required=False, allow_null=True, help_text="For a file that names no agent.")
    with_erased = serializers.BooleanField(default=False, help_text="Brings back what was erased since this export.")


class OmissionSerializer(serializers.Serializer):
    code = serializers.CharField()
    reason = serializers.CharField()
    count = serializers.IntegerField()
    names = serializers.ListField(child=serializers.CharField(), help_text="The first few.")


class PreferenceSerializer(serializers.Serializer):
    name = serializers.CharField(help_text="A field of the account, or of an agent.")
    value = serializers.JSONField()
    text = serializers.CharField()


class UndoPreviewSerializer(serializers.Serializer):
    changes = serializers.ListField(child=serializers.CharField(), help_text="A sentence for each agent and profile.")
    stays = serializers.ListField(child=serializers.CharField(), help_text="The copies that the person made.")
    erased = ErasurePlanSerializer(many=True)


class ImportSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    created_at = serializers.DateTimeField()
    file_name = serializers.CharField(allow_blank=True)
    format = serializers.CharField(allow_blank=True, help_text=f"One of: {', '.join(ImportFormat.values)}.")
    status = serializers.CharField(help_text=f"One of: {', '.join(Import.Status.values)}.")
    position = serializers.IntegerField(help_text="How many records have been dealt with.")
    total = serializers.IntegerField(allow_null=True, help_text="Null until the whole upload has been checked.")
    error = serializers.CharField(source="cause", allow_blank=True)
    created = serializers.DictField(child=serializers.IntegerField())
    skipped = OmissionSerializer(source="omissions", many=True)
    settings = PreferenceSerializer(source="settings_taken", many=True, help_text="What it set in the account.")
    suggestions = PreferenceSerializer(
        source="settings_suggested",
        many=True,
        help_text="What erases or shares, and was left for the person to choose.",
    )
    agents = serializers.SerializerMethodField()

    def get_agents(self, run: Import) -> list[str]:
        """The ids of the agents that it made or added to."""
        return [str(agent.pk) for agent in run.agents]
