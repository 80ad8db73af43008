"""The vectors of facts."""

from memory.embedding.backlog import Backlog, register
from memory.embedding.calls import embeddable
from memory.models import Fact, FactQuerySet, FactVector
from multimind.database.locks import writing
from multimind.llm.embedders import Embedder

BATCH = 100


@register
class FactBacklog(Backlog):
    @staticmethod
    def owners(embedder: Embedder) -> FactQuerySet:
        return embeddable(Fact.objects.unreplaced().exclude(vector__embedder=embedder.key), embedder)

    def embed_next(self, embedder: Embedder) -> bool:
        if not (facts := list(self.owners(embedder).of(self.user, self.agent)[:BATCH])):
            return False
        vectors = self.vectors_of(embedder, facts, (fact.searched_text for fact in facts))
        with writing(self.user.pk):
            present = Fact.objects.filter(pk__in=[fact.pk for fact in facts]).select_for_update(no_key=True)
            rows = [
                FactVector(fact=fact, embedder=embedder.key, vector=vectors[fact.searched_text]) for fact in present
            ]
            FactVector.objects.bulk_create(
                rows, update_conflicts=True, unique_fields=["fact"], update_fields=["embedder", "vector"]
            )
        return len(facts) == BATCH
