from collections.abc import Iterable, Iterator

from multimind.accounts.models import User
from multimind.privacy.export import json_lines, table_file
from multimind.privacy.models import Choice, DeletionRequest, Erasure, Exclusion, Kept, Source
from multimind.privacy.receipts import Timeline
from multimind.privacy.registry import ErasableRows, ExportFile, Origin, Store, earliest, register
from multimind.privacy.scopes import Scope


@register
class SourceStore(Store):
    """Turns, the ledger and requests. The last two outlive an account: they hold ids, times and counts, and no text."""

    models = (Source, Erasure, Choice, DeletionRequest)

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        yield ErasableRows("", scope.erased_turns)
        kept = scope.forgotten_turns.exclude(exclusion=Exclusion.MEMORY)
        yield ErasableRows("", kept, blanked={"exclusion": Exclusion.MEMORY})

    def kept(self, scope: Scope) -> Iterator[Kept]:
        if scope.forgotten_turns.exclude(pk__in=scope.erased_turns).exists():
            yield Kept.MESSAGES

    def origins(self, scope: Scope) -> Iterable[Origin]:
        return earliest(scope.forgotten_turns)

    def export(self, user: User) -> Iterator[ExportFile]:
        sources = Source.objects.filter(user=user)
        yield table_file("sources.jsonl", sources, "id", "agent_id", "exclusion", "kept_local", "created_at")
        receipts = Erasure.objects.filter(person_id=user.pk).order_by("created_at")
        yield json_lines("receipts.jsonl", map(Timeline().receipt, receipts.defer("items", "taken").iterator()))
        yield table_file("choices.jsonl", Choice.objects.filter(person_id=user.pk), "name", "arguments", "created_at")
        fields = ("id", "scope", "agent_id", "status", "keep_agent", "by_administrator", "created_at", "due_at")
        yield table_file("deletion-requests.jsonl", DeletionRequest.objects.filter(person_id=user.pk), *fields)
