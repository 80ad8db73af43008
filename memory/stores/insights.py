from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any
from uuid import UUID

from django.utils.translation import gettext_lazy as _

from memory.insights.upkeep import analyse_afresh
from memory.models import Event, Evidence, Insight
from memory.stores.effects import memory_changes
from multimind.accounts.models import User
from multimind.database.choices import lasting
from multimind.privacy.export import json_lines
from multimind.privacy.models import Exclusion, Level, Source
from multimind.privacy.registry import Effect, ErasableRows, ExportFile, Match, Origin, Store, earliest, register
from multimind.privacy.scopes import Scope
from multimind.privacy.topics import Topic


@register
class InsightStore(Store):
    models = (Insight, Evidence)
    kinds = {Insight.KIND: _("Insights")}
    searchable = (Insight.KIND,)

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        yield ErasableRows(Insight.KIND, Insight.objects.to_erase(scope), shown_by="text")

    def erase(self, scope: Scope) -> Counter[str]:
        if scope.level == Level.ITEMS:
            picked = Insight.objects.picked(scope)
            bereft = Insight.objects.to_erase(scope).current().exclude(pk__in=picked)
            others = Event.objects.filter(pk__in=bereft.shown_turns()).exclude(source__in=scope.forgotten_turns)
            analyse_afresh(others)
            if taught_it := list(picked.shown_turns().values_list("evidence__source", flat=True)):
                _turns_exclude(person_id=scope.user.pk, source_ids=taught_it)
        return super().erase(scope)

    def effects(self, scope: Scope) -> Iterator[Effect]:
        return memory_changes(scope, Insight.objects.to_erase(scope))

    def origins(self, scope: Scope) -> Iterable[Origin]:
        return earliest(Insight.objects.picked(scope))

    def search(self, user: User, topic: Topic) -> Iterator[Match]:
        return topic.matches(Insight.KIND, Insight.objects.filter(user=user), "text")

    def export(self, user: User) -> Iterator[ExportFile]:
        insights = Insight.objects.filter(user=user).order_by("created_at", "id").prefetch_related("evidence")
        yield json_lines("memory/insights.jsonl", map(_exported, insights.iterator(chunk_size=200)))


@lasting("turns_excluded_from_insights")
def _turns_exclude(*, person_id: UUID, source_ids: list[UUID]) -> None:
    """An older backup lacks the removed insight, and would draw it from the same turns again."""
    Source.objects.filter(pk__in=source_ids, exclusion=Exclusion.NONE).update(exclusion=Exclusion.INSIGHTS)


def _exported(insight: Insight) -> dict[str, Any]:
    fields = ("id", "agent_id", "text", "confidence", "pinned", "corrected", "lineage", "created_at", "retired_at")
    evidence = insight.evidence.all()
    return {name: getattr(insight, name) for name in fields} | {
        "source_ids": [row.source_id for row in evidence],
        "cited_source_ids": [row.source_id for row in evidence if row.cited],
    }
