"""Reading back `memory/insights.jsonl`."""

from collections.abc import Iterable, Mapping
from typing import Any
from uuid import UUID, uuid5

from rest_framework import serializers

from identities.acquaintances import acquaintance_of
from identities.models import Agent
from memory.insights import upkeep
from memory.insights.questions import MAX_INSIGHT_LENGTH
from memory.models import MAX_INSIGHTS, Confidence, Event, Evidence, Insight
from multimind.accounts.models import User
from multimind.privacy.locks import writing
from multimind.privacy.models import Exclusion, Source


class ExportedInsight(serializers.Serializer):
    text = serializers.CharField(max_length=MAX_INSIGHT_LENGTH)
    confidence = serializers.ChoiceField(Confidence.choices)
    pinned = serializers.BooleanField(default=False)
    corrected = serializers.BooleanField(default=False)
    lineage = serializers.UUIDField()
    created_at = serializers.DateTimeField()
    retired_at = serializers.DateTimeField(default=None, allow_null=True)
    source_ids = serializers.ListField(child=serializers.UUIDField(), min_length=1)
    cited_source_ids = serializers.ListField(child=serializers.UUIDField(), default=list)


def insights_restore(*, user: User, agent: Agent, rows: Iterable[Any], sources: Mapping[UUID, UUID]) -> int:
    """Adds the exported rows of one agent, and returns how many. `sources` maps the export's ids to this site's.

    It passes over a row that is malformed, is here already, or belongs to a turn that is missing or forgotten.
    """
    added = 0
    with writing(user.pk):
        if not acquaintance_of(user, agent).remembers:
            return 0
        for row in rows:
            exported = ExportedInsight(data=row)
            if exported.is_valid():
                added += _restore(user, agent, dict(exported.validated_data), sources)
        upkeep.retire(Insight.objects.of(user, agent).current()[MAX_INSIGHTS:])
    return added


def _restore(user: User, agent: Agent, fields: dict[str, Any], sources: Mapping[UUID, UUID]) -> bool:
    wanted, cited = ({sources.get(id) for id in fields.pop(name)} for name in ("source_ids", "cited_source_ids"))
    usable = Source.objects.filter(user=user, agent_id=agent.pk).exclude(exclusion=Exclusion.MEMORY)
    found = list(usable.filter(pk__in=wanted).values_list("pk", flat=True))
    twins = Insight.objects.of(user, agent).filter(text=fields["text"], created_at=fields["created_at"])
    if len(found) < len(wanted) or twins.exists():
        return False
    # Erasing follows a lineage, which must not lead to a copy under another agent.
    fields["lineage"] = uuid5(agent.pk, str(fields["lineage"]))
    insight = Insight.objects.create(user=user, agent=agent, **fields)
    Evidence.objects.bulk_create(Evidence(insight=insight, source_id=id, cited=id in cited) for id in found)
    Event.objects.filter(pk__in=found, analysed=False).update(analysed=True)
    return True
