"""Ranking remembered turns by how much they are about a subject. Scores are in standard deviations.

A subject's name finds few of its turns, but those few resemble the rest. So the ticked turns and the best guesses
become examples, and every turn is scored again by its likeness to them.
"""

from collections import Counter

import numpy as np
from django.utils.functional import cached_property

from memory.index import scoring
from memory.index.terms import is_telling, terms
from memory.models import Event
from memory.recall.search import CLOSENESS_ALONE
from memory.subjects.history import History
from memory.subjects.reasons import Lead, MatchReason
from multimind.llm.embedders.base import unit

WORDS = 0.5  # beside meaning, which has the weight 1
FACT = 2.0
BEFORE, AFTER = 0.4, 0.2  # what a turn borrows from the one before it, and from the one after

FIRST_EXAMPLES, MORE_EXAMPLES = 3, 2  # guesses fill up the ticks in the first round, and join them in the second
WITHOUT_WORDS = 2.0  # an example's likeness goes by meaning alone, which must make up for its words
MAX_EXAMPLES = 40
EXAMPLE_CHARACTERS = 600  # of each side
MAX_EXAMPLE_TERMS = 250

LEAST_CLOSENESS = 0.2  # if no turn is this near the subject's name, the nearest are so by chance
STANDS_OUT = 0.15  # of the way from the typical score to the best; a turn missed costs more than one offered in vain
MAX_OFFERED = 100
MAX_TELLTALES = 8


class SubjectSearch:
    """One search's scores. `vector` is the subject's own, if it could be made. The rest are places in the history."""

    def __init__(
        self, history: History, words: str, vector: np.ndarray | None, ticked: np.ndarray, gave_facts: np.ndarray
    ) -> None:
        self.history, self.ticked, self.gave_facts = history, ticked, gave_facts
        self._cosines = np.full(len(history), np.nan) if vector is None else history.cosines(vector, ticked)
        if not (self._closeness() >= LEAST_CLOSENESS).any():
            self._cosines[:] = np.nan
        worded = history.bm25(dict.fromkeys(filter(is_telling, terms(words)), 1.0))
        self._named = self._blend(self._cosines, worded)
        self._named[gave_facts] += FACT
        self._alike = np.zeros(len(history))
        self._used: Counter[str] = Counter()  # for each term, the examples that use it
        self.offered = self._search()

    def _search(self) -> np.ndarray:
        """The places of the turns to offer beside the ticked ones, best first."""
        examples = self.ticked[:: len(self.ticked) // MAX_EXAMPLES + 1]
        for guesses in (max(FIRST_EXAMPLES - len(examples), 0), MORE_EXAMPLES):
            best = self._best(self._stands_out(), besides=np.union1d(self.ticked, examples))
            examples = np.append(examples, best[:guesses])
            self._used = Counter(t for event in self.history.events_at(examples).values() for t in _terms_of(event))
            self._alike = self._likeness(examples)
        wanted = self._stands_out() | (self._closeness() >= CLOSENESS_ALONE)
        wanted[self.gave_facts] = True
        return self._best(wanted, besides=self.ticked)[:MAX_OFFERED]

    def leads(self) -> list[Lead]:
        """The offered turns, each with the plainest reason that holds, or else the one that added most to its score."""
        events, near = self.history.events_at(self.offered), self._closeness() >= CLOSENESS_ALONE
        parts = {
            MatchReason.MEANING: self._named,
            MatchReason.LIKENESS: self._alike,
            MatchReason.NEIGHBOUR: self._borrowed(),
        }

        def reason(place: int) -> MatchReason:
            if place in self.gave_facts:
                return MatchReason.FACT
            return MatchReason.MEANING if near[place] else max(parts, key=lambda why: parts[why][place])

        return [Lead(events[place].id, reason(place)) for place in self.offered.tolist() if place in events]

    def telltales(self) -> list[str]:
        """Words that several of the subject's turns use, and few others: "metformin", for diabetes."""
        shared = {term: count for term, count in self._used.most_common(MAX_EXAMPLE_TERMS) if min(count, len(term)) > 1}
        holders = self.history.holders(shared)
        return [term for term, count in shared.items() if 2 * count >= holders[term]][:MAX_TELLTALES]

    def _blend(self, cosines: np.ndarray, worded: np.ndarray) -> np.ndarray:
        near = scoring.standardised(cosines, scoring.LEAST_COSINE_DEVIATION, self.history.spread)
        return near + WORDS * scoring.standardised(worded, scoring.LEAST_WORD_DEVIATION)

    def _closeness(self) -> np.ndarray:
        return scoring.closeness(self._cosines, self.history.spread)

    def _likeness(self, examples: np.ndarray) -> np.ndarray:
        """To what sets the examples apart from the usual turn.

        An example is measured against the others only, or a wrong guess would prove itself right.
        """
        worded = self.history.bm25(self._shared_terms())
        worded[examples] = np.nan
        cosines, vectors = np.full(len(self.history), np.nan), self.history.vectors_at(examples)
        if not vectors:
            return self._blend(cosines, worded)
        apart = {place: vector - self._usual for place, vector in vectors.items()}
        total = np.sum(list(apart.values()), axis=0)
        cosines = self.history.cosines(unit(total), np.union1d(examples, self.ticked))
        for place, own in apart.items():
            cosines[place] = vectors[place] @ unit(total - own)
        alike = self._blend(cosines, worded)
        alike[examples] *= WITHOUT_WORDS
        return alike

    @cached_property
    def _usual(self) -> np.ndarray:
        sample = list(self.history.vectors_at(self.history.spread).values())
        return np.sum(sample, axis=0) / max(len(sample), 1)

    def _shared_terms(self) -> dict[str, float]:
        """The examples' most telling terms that other turns have too, each with the number of examples that use it."""
        used = self._used
        holders = self.history.holders(term for term, _count in used.most_common(MAX_EXAMPLE_TERMS))
        shared = [term for term, count in holders.items() if count > used[term]]
        shared.sort(key=lambda term: -used[term] * scoring.rarity(holders[term], len(self.history)))
        return {term: used[term] for term in shared[: scoring.MAX_SCORED_TERMS]}

    def _borrowed(self) -> np.ndarray:
        """What each turn gains from its neighbours. A ticked one lends as much as the best."""
        lent, borrowed = np.maximum(self._named + self._alike, 0), np.zeros(len(self.history))
        lent[self.ticked] = lent.max()
        borrowed[1:] += BEFORE * lent[:-1] * self.history.continues[1:]
        borrowed[:-1] += AFTER * lent[1:] * self.history.continues[1:]
        return borrowed

    def _scores(self) -> np.ndarray:
        return self._named + self._alike + self._borrowed()

    def _stands_out(self) -> np.ndarray:
        """Which turns come a fair way from the typical score towards the best that is not ticked."""
        scores = self._scores()
        typical = np.median(scores)
        return scores > typical + STANDS_OUT * (np.delete(scores, self.ticked).max(initial=typical) - typical)

    def _best(self, wanted: np.ndarray, besides: np.ndarray) -> np.ndarray:
        places = np.setdiff1d(np.flatnonzero(wanted), besides)
        return places[np.argsort(-self._scores()[places], kind="stable")]


def _terms_of(event: Event) -> list[str]:
    """Its telling terms, once each."""
    text = f"{event.said[:EXAMPLE_CHARACTERS]}\n{event.replied[:EXAMPLE_CHARACTERS]}"
    return list(dict.fromkeys(filter(is_telling, terms(text))))
