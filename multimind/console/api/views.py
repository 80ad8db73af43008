"""The console's pages, as routes for administrators."""

from typing import Any

from django.contrib.admin.models import LogEntry
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from multimind.accounts.api.access import IsAdministrator
from multimind.accounts.api.audited import Audited, with_changes
from multimind.console import queue
from multimind.console.api import serializers
from multimind.console.overview import Concern, concerns
from multimind.console.reports import monthly_costs, usage_report
from multimind.llm import providers
from multimind.llm.errors import ModelError
from multimind.llm.models import ChatModel, Provider
from multimind.llm.servers import PRESETS
from multimind.web.api import ProviderFailed, caller, listed
from multimind.web.routes import Route, Routes


class Providers(Audited, viewsets.ModelViewSet):
    """Servers that speak OpenAI's protocol. A key can be set, and never read."""

    queryset = Provider.objects.all()
    serializer_class = serializers.ProviderSerializer

    def save(self, serializer: Any) -> None:
        api_key = serializer.validated_data.get("api_key")
        serializer.instance = providers.provider_save(provider=with_changes(serializer), api_key=api_key)

    @extend_schema(responses=serializers.PresetSerializer(many=True))
    @action(detail=False)
    def presets(self, request: Request) -> Response:
        """Bodies for well-known providers, to post with a key."""
        return listed(request, list(PRESETS.values()), serializers.PresetSerializer)

    @extend_schema(responses=serializers.ListingSerializer(many=True))
    @action(detail=True)
    def models(self, request: Request, pk: Any) -> Response:
        """The models that the provider says it has. 502 when it does not answer."""
        try:
            listings = providers.provider_listings(provider=self.get_object())
        except ModelError as error:
            raise ProviderFailed(providers.diagnosis(error)) from None
        return listed(request, listings, serializers.ListingSerializer)

    @extend_schema(request=None, responses=serializers.ChatModelSerializer(many=True))
    @action(detail=True, methods=["post"])
    def prices(self, request: Request, pk: Any) -> Response:
        """Gives its models the prices that it lists, and answers with those models. 502 when it does not answer."""
        provider = self.get_object()
        try:
            priced = providers.prices_update(by=caller(request), provider=provider, models=provider.chat_models.all())
        except ModelError as error:
            raise ProviderFailed(providers.diagnosis(error)) from None
        return listed(request, priced, serializers.ChatModelSerializer)

    @extend_schema(request=None, responses=serializers.VerdictSerializer)
    @action(detail=True, methods=["post"])
    def test(self, request: Request, pk: Any) -> Response:
        """Tests one of its models or, while it has none, asks for its list of models."""
        return Response(serializers.VerdictSerializer(providers.provider_test(provider=self.get_object())).data)


class ChatModels(Audited, viewsets.ModelViewSet):
    """Every model, whether or not it is offered."""

    queryset = ChatModel.objects.select_related("provider")
    serializer_class = serializers.ChatModelSerializer

    def save(self, serializer: Any) -> None:
        serializer.instance = providers.model_save(model=with_changes(serializer))

    @extend_schema(request=None, responses=serializers.VerdictSerializer)
    @action(detail=True, methods=["post"])
    def test(self, request: Request, pk: Any) -> Response:
        """Asks the model for a word, a tool call and JSON."""
        return Response(serializers.VerdictSerializer(providers.model_test(model=self.get_object())).data)


class OperationRoutes(Routes):
    permission_classes = [IsAdministrator]

    @Route("GET", "concerns/", lists=serializers.ConcernSerializer)
    def attention(self) -> list[Concern]:
        """What needs an administrator's attention, as on the console's overview."""
        return concerns()

    @Route("GET", "usage/", query=serializers.PeriodSerializer, answer=serializers.UsageReportSerializer)
    def usage(self) -> dict[str, Any]:
        """Requests, tokens and cost by day (in UTC), person and model; and the cost of the last twelve months."""
        return vars(usage_report(self.query["days"])) | {"months": monthly_costs()}

    @Route("GET", "jobs/health/", answer=serializers.QueueHealthSerializer)
    def health(self) -> queue.Health:
        """How many workers are alive, and how many jobs are in each state."""
        return queue.health()

    @Route("GET", "jobs/failed/", lists=serializers.FailedJobSerializer)
    def failed(self) -> QuerySet:
        """The jobs that have used up their attempts, newest first."""
        return queue.failed_jobs()

    @Route("POST", "jobs/retry/", body=serializers.ChosenJobsSerializer, answer=serializers.ChosenJobsSerializer)
    def retry(self) -> dict[str, int]:
        """Queues failed jobs again."""
        return {"count": queue.jobs_retry(user=self.user, **self.given)}

    @Route("POST", "jobs/discard/", body=serializers.ChosenJobsSerializer, answer=serializers.ChosenJobsSerializer)
    def discard(self) -> dict[str, int]:
        """Drops failed jobs for good."""
        return {"count": queue.jobs_discard(user=self.user, **self.given)}

    @Route("GET", "audit-log/", lists=serializers.AuditEntrySerializer)
    def audit_log(self) -> QuerySet[LogEntry]:
        """What administrators did, newest first."""
        return LogEntry.objects.select_related("user", "content_type").order_by("-id")
