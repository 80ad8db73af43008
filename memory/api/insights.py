from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.response import Response

from identities.api.routes import OfAgent
from memory.api.events import EventSerializer
from memory.insights import services
from memory.insights.questions import MAX_INSIGHT_LENGTH
from memory.models import EventIndex, Insight
from multimind.privacy.models import Erasure
from multimind.web.routes import Route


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


class InsightRoutes(OfAgent):
    @Route("GET", lists=InsightSerializer)
    def all(self) -> Response:
        """What this agent has made of the person, in the order in which the model is told."""
        insights = list(Insight.objects.standing(self.user, self.agent))
        return self.respond(insights, evidence=services.evidence_for(insights))

    @Route("PATCH", "<uuid:insight_id>/", body=InsightChangeSerializer, answer=InsightSerializer)
    def change(self, insight_id: UUID) -> Response:
        """Pins, unpins or corrects an insight. A correction is pinned, and has a new id."""
        user, agent = self.user, self.agent
        insight = get_object_or_404(Insight.objects.of(user, agent).current(), pk=insight_id)
        if "text" in self.given:
            insight = services.insight_correct(user=user, agent=agent, insight_id=insight.pk, text=self.given["text"])
        if "pinned" in self.given:
            insight = services.insight_pin(user=user, agent=agent, insight_id=insight.pk, pinned=self.given["pinned"])
        return self.respond(insight, evidence=services.evidence_for([insight]))

    @Route("DELETE", "<uuid:insight_id>/", answer=InsightRemovalSerializer)
    def erase(self, insight_id: UUID) -> Erasure:
        """Erases an insight. It is not learnt again from the same turns."""
        return services.insight_remove(user=self.user, agent=self.agent, insight_id=insight_id)

    @Route("GET", "refresh/", answer=InsightRunSerializer)
    def run(self) -> services.RunStatus:
        """Whether an analysis is running, and how the last one ended."""
        return services.run_status(self.user, self.agent)

    @Route("POST", "refresh/", answer=InsightRunSerializer, status=202)
    def refresh(self) -> services.RunStatus:
        """Starts an analysis now, however few the new turns."""
        services.insights_refresh(user=self.user, agent=self.agent)
        return services.run_status(self.user, self.agent)
