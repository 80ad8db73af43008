from collections.abc import Iterator

from multimind.accounts.models import User
from multimind.privacy.export import json_lines
from multimind.privacy.models import Erasure, Exclusion, Source
from multimind.privacy.registry import ExportFile, Holding, Store, register
from multimind.privacy.scopes import Scope


@register
class Sources(Store):
    models = (Source,)

    def holdings(self, scope: Scope) -> Iterator[Holding]:
        yield Holding("", scope.erased_turns)
        kept = scope.forgotten_turns.exclude(exclusion=Exclusion.MEMORY)
        yield Holding("", kept, blanked={"exclusion": Exclusion.MEMORY})

    def export(self, user: User) -> Iterator[ExportFile]:
        sources = Source.objects.filter(user=user).order_by("created_at")
        yield json_lines("sources.jsonl", sources.values("id", "agent_id", "exclusion", "created_at").iterator())
        receipts = Erasure.objects.filter(person_id=user.pk).order_by("created_at")
        yield json_lines("receipts.jsonl", receipts.values_list("receipt", flat=True).iterator())
