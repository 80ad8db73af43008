from collections import Counter
from collections.abc import Iterator

from django.db.models import Min, Q

from multimind.accounts.models import User
from multimind.llm import usage
from multimind.llm.models import Usage
from multimind.privacy.export import json_lines
from multimind.privacy.models import Level
from multimind.privacy.registry import ExportFile, Holding, Store, register
from multimind.privacy.scopes import EVENT, TURN, Scope


@register
class UsageCounts(Store):
    models = (Usage,)

    def holdings(self, scope: Scope) -> Iterator[Holding]:
        yield Holding("", Usage.objects.filter(scope.everything(), user=scope.user))

    def erase(self, scope: Scope) -> Counter[str]:
        if scope.level == Level.AGENT:
            # The counts stay, without the agent, or erasing would be a way round the quota.
            for row in Usage.objects.filter(user=scope.user, agent_id=scope.agent_id):
                row.agent_id = None
                usage.add(row)
        return super().erase(scope)

    def export(self, user: User) -> Iterator[ExportFile]:
        fields = ("day", "agent_id", "provider", "model", "requests", "prompt_tokens", "completion_tokens")
        yield json_lines("usage.jsonl", Usage.objects.filter(user=user).order_by("day").values(*fields).iterator())

    def beyond_reach(self, scope: Scope) -> dict[str, list[str]]:
        sent = Usage.objects.filter(_could_have_carried(scope), user=scope.user)
        return {"providers": list(sent.order_by("provider").values_list("provider", flat=True).distinct())}


def _could_have_carried(scope: Scope) -> Q:
    """A turn can be in any later prompt of its agent. Other things have no such date, so every call counts."""
    if scope.level != Level.ITEMS:
        return scope.all_memory()
    calls = Q()
    if not any(ids for kind, ids in scope.items.items() if kind not in (TURN, EVENT)):
        for agent_id, first in scope.forgotten_turns.values_list("agent_id").annotate(Min("created_at")):
            calls |= Q(agent_id=agent_id, day__gte=first.date())
    return calls
