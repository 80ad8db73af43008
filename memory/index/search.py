"""Scores every entry of a catalogue against one query."""

from collections.abc import Callable

import numpy as np
from django.utils.functional import cached_property

from memory.index import scoring, vectors
from memory.index.catalogue import Catalogue
from memory.index.scoring import KeywordQuery

SPREAD = 150  # entries that are measured to show what is typical


class Search:
    """One query's scores. Each array has one value for each entry, in the catalogue's order.

    `vector` waits for the query's vector, which is made while the keywords are scored. Sketches and the caller's
    `bonus` then pick the `shortlist` most promising of the `eligible` entries, which are measured exactly.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        query: KeywordQuery,
        postings: dict[str, np.ndarray],
        vector: Callable[[], np.ndarray | None],
        *,
        eligible: np.ndarray,
        bonus: np.ndarray,
        shortlist: int,
    ) -> None:
        self.catalogue, self.query, self.eligible, self.bonus = catalogue, query, eligible, bonus
        self.postings = postings
        keywords = scoring.bm25(catalogue, self.postings, query)
        self.by_words = scoring.standardised(keywords, scoring.LEAST_WORD_DEVIATION)
        self.spread = slice(None, None, len(catalogue) // SPREAD if len(catalogue) > shortlist + SPREAD else 1)
        self.vector = vector()
        self.measured = np.empty(0, catalogue.MEASURE) if self.vector is None else self._measure(self.vector, shortlist)

    def _measure(self, vector: np.ndarray, shortlist: int) -> np.ndarray:
        catalogue = self.catalogue
        rough = scoring.closest(catalogue, catalogue.sketches, vectors.estimate(catalogue.sketches, vector))
        promising = scoring.best(catalogue, self.blend(rough) + self.bonus, self.eligible, shortlist)
        return catalogue.measure(np.union1d(catalogue.slots[promising], catalogue.slots[self.spread]), vector)

    @cached_property
    def cosines(self) -> np.ndarray:
        """The cosine of each entry's closest vector, or NaN if none was measured."""
        return scoring.closest(self.catalogue, self.measured, self.measured["cosine"])

    def by_meaning(self, cosines: np.ndarray) -> np.ndarray:
        return scoring.standardised(cosines, scoring.LEAST_COSINE_DEVIATION, self.spread)

    def blend(self, cosines: np.ndarray) -> np.ndarray:
        return (self.by_words + self.by_meaning(cosines)) / 2

    @cached_property
    def rarities(self) -> dict[str, float]:
        """The weight of each of the subject's terms."""
        size, weights = len(self.catalogue), self.query.weights
        matches = {term: min(len(self.postings.get(term, ())) or 1, size) for term in self.query.subject}
        return {term: weights[term] * scoring.rarity(count, size) for term, count in matches.items()}

    @cached_property
    def share_of_subject(self) -> np.ndarray:
        """How much of the subject each entry has, by its words' rarity."""
        share = np.zeros(len(self.catalogue))
        for term in self.rarities.keys() & self.postings.keys():
            share[self.catalogue.locate(self.postings[term])[0]] += self.rarities[term]
        return share / sum(self.rarities.values())
