from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from memory.api.events import EventSerializer, known_agent
from memory.insights import services
from memory.insights.questions import MAX_INSIGHT_LENGTH
from memory.models import EventIndex, Insight
from multimind.web.api import caller, listed, validated


class InsightSerializer(serializers.ModelSerializer):
    evidence = serializers.SerializerMethodField()

    class Meta:
        model = Insight
        fields = ["id", "text", "confidence", "pinned", "corrected", "created_at", "evidence"]

    @extend_schema_field(EventSerializer(many=True))
    def get_evidence(self, insight: Insight) -> object:
        return EventSerializer(self.context["evidence"][insight.pk], many=True).data


class InsightChangeSerializer(serializers.Serializer):
    text = serializers.CharField(required=False, max_length=MAX_INSIGHT_LENGTH)
    pinned = serializers.BooleanField(required=False)


class InsightRemovalSerializer(serializers.Serializer):
    receipt = serializers.DictField()


class InsightRunSerializer(serializers.Serializer):
    running = serializers.BooleanField()
    finished_at = serializers.DateTimeField(allow_null=True)
    failed = serializers.BooleanField()
    outcome = serializers.ChoiceField(EventIndex.Outcome.choices, allow_blank=True)
    detail = serializers.CharField(allow_blank=True)


class Insights(GenericAPIView):
    @extend_schema(responses=InsightSerializer(many=True))
    def get(self, request: Request, id: UUID) -> Response:
        """What this agent has made of the person, in the order in which the model is told."""
        insights = list(Insight.objects.standing(caller(request), known_agent(request.user, id)))
        return listed(request, insights, InsightSerializer, evidence=services.evidence_for(insights))


class OneInsight(APIView):
    @extend_schema(request=InsightChangeSerializer, responses=InsightSerializer)
    def patch(self, request: Request, id: UUID, insight_id: UUID) -> Response:
        """Pins, unpins or corrects an insight. A correction is pinned, and has a new id."""
        user, agent = caller(request), known_agent(request.user, id)
        insight = get_object_or_404(Insight.objects.of(user, agent).current(), pk=insight_id)
        change = validated(InsightChangeSerializer, request.data)
        if "text" in change:
            insight = services.insight_correct(user=user, agent=agent, insight_id=insight.pk, text=change["text"])
        if "pinned" in change:
            insight = services.insight_pin(user=user, agent=agent, insight_id=insight.pk, pinned=change["pinned"])
        return Response(InsightSerializer(insight, context={"evidence": services.evidence_for([insight])}).data)

    @extend_schema(responses={200: InsightRemovalSerializer})
    def delete(self, request: Request, id: UUID, insight_id: UUID) -> Response:
        """Erases an insight. It is not learnt again from the same turns."""
        erasure = services.insight_remove(
            user=caller(request), agent=known_agent(request.user, id), insight_id=insight_id
        )
        return Response(InsightRemovalSerializer(erasure).data)


class InsightRun(APIView):
    @extend_schema(responses=InsightRunSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        """Whether an analysis is running, and how the last one ended."""
        return Response(InsightRunSerializer(services.run_status(caller(request), known_agent(request.user, id))).data)

    @extend_schema(request=None, responses={202: InsightRunSerializer})
    def post(self, request: Request, id: UUID) -> Response:
        """Starts an analysis now, however few the new turns."""
        user, agent = caller(request), known_agent(request.user, id)
        services.insights_refresh(user=user, agent=agent)
        return Response(InsightRunSerializer(services.run_status(user, agent)).data, 202)
