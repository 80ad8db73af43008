"""The vectors of facts, and finding the facts that bear on a text: by meaning, and by the words that they share."""

from collections.abc import Iterable, Sequence
from uuid import UUID

import numpy as np
from django.db.models import QuerySet
from pgvector import HalfVector
from pgvector.django import MaxInnerProduct

from identities.models import Agent
from memory.embedding import Backlog, embed_query, embeddable, embedder_for, register
from memory.index.terms import telling_terms, terms
from memory.models import Fact, FactQuerySet, FactVector
from multimind.accounts.models import User
from multimind.database.locks import writing
from multimind.llm.embedders import Embedder

BATCH = 100

WORD_WEIGHT = 0.3  # of a word that no other fact has, beside a cosine
RELEVANT = 0.3
CLOSE = 0.42  # for a sensitive fact, which one chance word must not call up
QUERY_CHARACTERS = 1000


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


def called_for(
    user: User, agent: Agent, text: str, facts: Sequence[Fact], *, local_only: bool, if_sensitive: float = CLOSE
) -> list[Fact]:
    """Those of the facts that bear on a message, best first. A sensitive one must score `if_sensitive`."""
    if not telling_terms(text[:QUERY_CHARACTERS]):  # small talk lies near anything
        return []
    found = scores(user, agent, text, facts, local_only=local_only)
    return [fact for fact, score in found.items() if score >= (if_sensitive if fact.sensitive else RELEVANT)]


def scores(user: User, agent: Agent, text: str, facts: Sequence[Fact], *, local_only: bool) -> dict[Fact, float]:
    """Each fact's cosine with the text, plus the worth of the words that they share. Best first."""
    if not facts:
        return {}
    cosines: dict[UUID, float] = {}
    embedder = embedder_for(user, agent, local_only=local_only)
    if embedder and (vector := embed_query(embedder, text[:QUERY_CHARACTERS])()) is not None:
        cosines.update(cosines_with(facts, embedder.key, vector))
    totals, wanted = {fact: cosines.get(fact.pk, 0.0) for fact in facts}, telling_terms(text[:QUERY_CHARACTERS])
    shared = {fact: wanted.intersection(terms(fact.searched_text)) for fact in facts}
    for term in wanted:
        for fact in (holders := [fact for fact, held in shared.items() if term in held]):
            totals[fact] += _weight(term, fact, fact.pk in cosines) / len(holders) ** 0.5
    return dict(sorted(totals.items(), key=lambda pair: -pair[1]))


def _weight(term: str, fact: Fact, has_cosine: bool) -> float:
    """What a shared word adds. For a sensitive fact it only backs a cosine, or stands in for one."""
    if not fact.sensitive:
        return WORD_WEIGHT
    if len(term) == 1:  # most Chinese sentences share a character
        return 0
    return WORD_WEIGHT / 2 if has_cosine else CLOSE


def cosines_with(facts: Iterable[Fact], embedder: int, vector: np.ndarray) -> QuerySet:
    """The ids of those facts that have this embedder's vectors, each with its `cosine`."""
    own = FactVector.objects.filter(fact__in=facts, embedder=embedder)
    return own.annotate(cosine=-MaxInnerProduct("vector", HalfVector(vector))).values_list("fact", "cosine")
