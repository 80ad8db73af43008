import math

from django.contrib.admin.models import ADDITION, CHANGE, DELETION, LogEntry
from django.utils.translation import gettext as _
from rest_framework import serializers

from multimind.console import audit
from multimind.console.reports import MAX_DAYS
from multimind.llm.models import ChatModel, Provider
from multimind.llm.providers import MAX_KEY_LENGTH
from multimind.outbound.api import Dollars, MonthCostSerializer

ACTIONS = {ADDITION: "added", CHANGE: "changed", DELETION: "deleted"}


class ProviderSerializer(serializers.ModelSerializer):
    api_key = serializers.CharField(
        write_only=True,
        required=False,
        allow_blank=True,
        max_length=MAX_KEY_LENGTH,
        help_text="Omit it to keep the saved key. An empty one removes it.",
    )
    has_key = serializers.SerializerMethodField()

    class Meta:
        model = Provider
        exclude = ["sealed_key"]

    def get_has_key(self, provider: Provider) -> bool:
        return bool(provider.sealed_key)


class ChatModelSerializer(serializers.ModelSerializer):
    provider = serializers.PrimaryKeyRelatedField(queryset=Provider.objects.all(), pk_field=serializers.UUIDField())

    class Meta:
        model = ChatModel
        fields = "__all__"

    def validate_temperature(self, temperature: float | None) -> float | None:
        if temperature is not None and math.isnan(temperature):
            raise serializers.ValidationError(_("Enter a number."))
        return temperature


class PresetSerializer(serializers.Serializer):
    name = serializers.CharField()
    base_url = serializers.CharField()
    is_local = serializers.BooleanField()
    length_parameter = serializers.CharField()
    json_mode = serializers.CharField()
    needs_reasoning_back = serializers.BooleanField()


class ListingSerializer(serializers.Serializer):
    name = serializers.CharField()
    context_tokens = serializers.IntegerField(allow_null=True)
    sees_pictures = serializers.BooleanField()
    input_price = Dollars(source="prices.input_price", allow_null=True)
    cached_price = Dollars(source="prices.cached_price", allow_null=True)
    output_price = Dollars(source="prices.output_price", allow_null=True)


class VerdictSerializer(serializers.Serializer):
    ok = serializers.BooleanField()
    detail = serializers.CharField()
    tools = serializers.BooleanField(allow_null=True, help_text="Whether it called a tool. Null if that was not tried.")
    json = serializers.BooleanField(allow_null=True, help_text="Whether it wrote JSON. Null if that was not tried.")
    facts = serializers.BooleanField(allow_null=True, help_text="Whether it read the example facts rightly.")


class ConcernSerializer(serializers.Serializer):
    text = serializers.CharField()
    url = serializers.CharField(help_text="The console's page on which to mend it.")


class PeriodSerializer(serializers.Serializer):
    days = serializers.IntegerField(min_value=1, max_value=MAX_DAYS, default=30)


class UsageCountsSerializer(serializers.Serializer):
    requests = serializers.IntegerField()
    prompt_tokens = serializers.IntegerField()
    completion_tokens = serializers.IntegerField()
    cached_tokens = serializers.IntegerField(help_text="The prompt tokens that providers reported as cached.")
    cost = Dollars(help_text="In US dollars, whoever's key paid.")


class DayUsageSerializer(UsageCountsSerializer):
    day = serializers.DateField()


class PersonUsageSerializer(UsageCountsSerializer):
    username = serializers.CharField()


class ModelUsageSerializer(UsageCountsSerializer):
    provider = serializers.CharField()
    model = serializers.CharField()


class PersonCostSerializer(MonthCostSerializer):
    username = serializers.CharField()


class SiteMonthSerializer(MonthCostSerializer):
    people = PersonCostSerializer(many=True)


class UsageReportSerializer(serializers.Serializer):
    total = UsageCountsSerializer()
    days = DayUsageSerializer(many=True)
    people = PersonUsageSerializer(many=True)
    models = ModelUsageSerializer(many=True)
    months = SiteMonthSerializer(many=True)


class JobCountsSerializer(serializers.Serializer):
    due = serializers.IntegerField()
    running = serializers.IntegerField()
    scheduled = serializers.IntegerField()
    failed = serializers.IntegerField()


class TaskCountsSerializer(JobCountsSerializer):
    task = serializers.CharField()


class QueueHealthSerializer(JobCountsSerializer):
    workers = serializers.IntegerField()
    waiting_since = serializers.DateTimeField(allow_null=True)
    tasks = TaskCountsSerializer(many=True)


class FailedJobSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    task = serializers.CharField(source="task_name")
    attempts = serializers.IntegerField()
    failed_at = serializers.DateTimeField(allow_null=True)


class ChosenJobsSerializer(serializers.Serializer):
    ids = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=2**63 - 1),
        required=False,
        write_only=True,
        help_text="Omit it for every failed job.",
    )
    count = serializers.IntegerField(read_only=True)


class AuditEntrySerializer(serializers.Serializer):
    created_at = serializers.DateTimeField(source="action_time")
    administrator = serializers.CharField(source="user.username")
    action = serializers.SerializerMethodField()
    kind = serializers.CharField(source="content_type.model", allow_null=True)
    subject = serializers.CharField(source="object_repr")
    details = serializers.SerializerMethodField()

    def get_action(self, entry: LogEntry) -> str:
        return ACTIONS[entry.action_flag]

    def get_details(self, entry: LogEntry) -> str:
        return audit.details(entry)
