from collections import Counter
from collections.abc import Iterator

from django.db.models import Q

from multimind.accounts.models import User
from multimind.llm import usage
from multimind.llm.models import Usage
from multimind.privacy.export import json_lines
from multimind.privacy.models import Level
from multimind.privacy.registry import ErasableRows, ExportFile, Store, register, stores
from multimind.privacy.scopes import NOTHING, Scope


@register
class UsageCounts(Store):
    models = (Usage,)

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        yield ErasableRows("", Usage.objects.filter(scope.everything(), user=scope.user))

    def erase(self, scope: Scope) -> Counter[str]:
        if scope.level == Level.AGENT:
            # The counts stay, without the agent, or erasing would be a way round the quota.
            for row in Usage.objects.filter(user=scope.user, agent_id=scope.agent_id):
                row.agent_id = None
                usage.add(row)
        return super().erase(scope)

    def export(self, user: User) -> Iterator[ExportFile]:
        fields = ("day", "agent_id", "provider", "model", *usage.COUNTS)
        yield json_lines("usage.jsonl", Usage.objects.filter(user=user).order_by("day").values(*fields).iterator())

    def beyond_reach(self, scope: Scope) -> dict[str, list[str]]:
        sent = Usage.objects.filter(_could_have_carried(scope), user=scope.user)
        return {"providers": list(sent.order_by("provider").values_list("provider", flat=True).distinct())}


def _could_have_carried(scope: Scope) -> Q:
    """The calls that may have carried what is erased. Anything stored can be in any later prompt of its agent."""
    if scope.level != Level.ITEMS:
        return scope.all_memory()
    calls = NOTHING
    for store in stores():
        for agent_id, since in store.origins(scope):
            calls |= Q(day__gte=since.date()) & (Q(agent_id=agent_id) if agent_id else Q())
    return calls
