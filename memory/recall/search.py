"""Scores a person's events with an agent against a message.

Each array has one value for each event, in the catalogue's order. `docs/benchmarks.md` explains the weights.
"""

from collections.abc import Collection
from dataclasses import replace
from datetime import date, datetime, time, tzinfo
from uuid import UUID

import numpy as np
from django.utils.functional import cached_property

from identities.models import Agent
from identities.profiles.services import visible_fields
from memory.embedding import embed_query, embedder_for
from memory.events.catalogue import EventCatalogue
from memory.index import scoring
from memory.index.catalogue import Catalogue, seconds
from memory.index.search import Search
from memory.models import Chunk
from memory.recall import personal
from memory.recall.query import Query, Wish
from multimind.accounts.models import User
from multimind.llm.embedders import Embedder, Span

SHORTLIST = 200  # events whose vectors are measured exactly

# An event is relevant if it has this share of the subject's words, by their rarity; or this closeness in
# meaning; or a little of both.
SHARE_ALONE, CLOSENESS_ALONE = 0.5, 0.3
SOME_SHARE, SOME_CLOSENESS = 0.2, 0.05
LEAST_COSINE = 0.15  # below it, and with no word in common, an event is unrelated

NAMED_SHARE = 0.5  # a general question still gets a turn in which the person used this much of its subject

SENTENCE = np.dtype([("place", int), ("start", int), ("end", int), ("score", float)])

# Besides its neighbours' words, a turn borrows from their scores, and from the best of its thread.
SCORE_BEFORE, SCORE_AFTER, SCORE_OF_THREAD = 0.2, 0.1, 0.25

# In standard deviations: for a turn within a named period, for one just after it, when people tell what
# happened, and for one that speaks of the period. A month says less than a day.
WITHIN, NEAR, TELLS_OF, BROAD = 5.0, 2.0, 2.0, 0.7
TELLS_WHEN = 1.0

# A sentence's score, from z-scores: its own nearness to the query, that of its turn's best sentence, and its turn's in
# meaning and in words. One that is like all the person's other sentences is near every query and tells little, so its
# usualness counts against it.
OWN_MEANING, BEST_OF_TURN, TURN_MEANING, TURN_WORDS, USUALNESS = 0.75, 0.3, 0.6, 0.2, 0.6

DAY = 24 * 60 * 60


class EventSearch(Search):
    """The index's search, with what is particular to turns: dates, threads and the person's own sentences."""

    catalogue: EventCatalogue
    query: Query
    embedder: Embedder | None = None

    @cached_property
    def _sentences(self) -> np.ndarray:
        return self.measured[self.measured["side"] == Chunk.Side.SENTENCE.value]

    @cached_property
    def _chunks(self) -> np.ndarray:
        return self.measured[self.measured["side"] != Chunk.Side.SENTENCE.value]

    @cached_property
    def cosines(self) -> np.ndarray:
        """The cosine of each turn's closest chunk, leaving out its single sentences."""
        return scoring.closest(self.catalogue, self._chunks, self._chunks["cosine"])

    def scores(self) -> np.ndarray:
        scores = _in_context(self.catalogue, self.blend(self.cosines)) + self.bonus
        return scores + TELLS_WHEN * (self.catalogue.told_days > 0) if self.query.asks_when else scores

    def sentences(self) -> np.ndarray:
        """A `SENTENCE` for each of the person's sentences that was measured."""
        places, own = self.catalogue.locate(self._sentences)
        in_spread = places % self.spread.step == 0
        near, usual = (
            scoring.standardised(own[name].astype(float), scoring.LEAST_COSINE_DEVIATION, in_spread)
            for name in ("cosine", "usualness")
        )
        best_of_turn = np.full(len(self.catalogue), -np.inf)
        np.maximum.at(best_of_turn, places, near)
        scores = OWN_MEANING * near + BEST_OF_TURN * best_of_turn[places] - USUALNESS * usual
        scores += self.backing[places]
        return np.asarray(np.rec.fromarrays([places, own["start"], own["end"], scores], dtype=SENTENCE))

    @cached_property
    def backing(self) -> np.ndarray:
        """What each event adds to the scores of its sentences, which may lean on the reply for their meaning."""
        near = self.by_meaning(self.cosines)
        return TURN_MEANING * near + TURN_WORDS * self.by_words + self.bonus

    @cached_property
    def is_general(self) -> bool:
        """Whether anyone might have sent the message."""
        if self.query.is_personal or not (self.query.subject and self.embedder) or self.vector is None:
            return False
        return personal.is_general(self.embedder, self.vector)

    def named(self) -> np.ndarray:
        """Which events have the subject's rare words in what the person said: "When did Tobias join?"."""
        share = np.zeros(len(self.catalogue))
        for term in self.rarities.keys() & self.postings.keys():
            places, postings = self.catalogue.locate(self.postings[term])
            share[places[postings["main"] > 0]] += self.rarities[term]
        return self._with_answers(share >= NAMED_SHARE * sum(self.rarities.values()))

    def related(self) -> np.ndarray:
        """Which events may have to do with the query at all.

        It compares no event with another, so a subject that fills every turn passes. And it is lenient, since an
        allergy is not much like a request for a recipe.
        """
        if self.query.wish == Wish.PERSON:
            return self.eligible.copy()
        if not self.query.subject:
            return self.relevant()
        related = (self.share_of_subject > 0) | (self.cosines >= LEAST_COSINE) | (self.bonus > 0)
        related[self.catalogue.locate(self._sentences[self._sentences["cosine"] >= LEAST_COSINE])[0]] = True
        return self._with_answers(related)

    def relevant(self) -> np.ndarray:
        """Which events are a clear match. Scores only say which are better than others."""
        dated = self.bonus >= WITHIN * BROAD
        if not self.query.subject:
            return dated
        share, closeness = self.share_of_subject, scoring.closeness(self.cosines, self.spread)
        hinted = ((share >= SOME_SHARE) | (self.bonus > 0)) & ~(closeness < SOME_CLOSENESS)
        return self._with_answers((share >= SHARE_ALONE) | (closeness >= CLOSENESS_ALONE) | hinted)

    def _with_answers(self, events: np.ndarray) -> np.ndarray:
        """These events, and those that answer a question in their replies."""
        events[1:] |= events[:-1] & self.catalogue.asks[:-1] & self.catalogue.continues[1:]
        return events

    def worded(self) -> np.ndarray:
        """Which events have most of the subject's own words."""
        return self.share_of_subject >= SHARE_ALONE if self.query.subject else np.full(len(self.catalogue), False)

    def closest_stretches(self, slot: int) -> dict[str, Span]:
        """For each side of an event, the chunk that is nearest in meaning."""
        own = np.sort(self._chunks[self._chunks["slot"] == slot], order="cosine")
        return {Chunk.Side(side).name.lower(): (start, end) for _slot, side, start, end, *_cosines in own.tolist()}


def read_query(user: User, agent: Agent, message: str, *, previous: str = "", person: str | None = None) -> Query:
    person = visible_fields(user, agent).get("name", "") if person is None else person
    return Query.read(message, previous=previous, person=person, agent=agent.name, today=user.today)


def search(
    user: User,
    agent: Agent,
    query: Query,
    *,
    since: datetime | None = None,
    until: datetime | None = None,
    half_typed: bool = False,
    skip: Collection[UUID] = (),
    local_only: bool = False,
) -> EventSearch | None:
    """Scores the person's events with the agent, less those in `skip`. None when there is none to search.

    With `half_typed`, as in a search box, a word may be unfinished, and small talk is a subject too.
    """
    if half_typed and not (query.subject or query.periods):
        query = replace(query, subject=frozenset(query.weights))
    embedder = embedder_for(user, agent, local_only=local_only)
    if not (catalogue := EventCatalogue.load(user, agent, embedder.key if embedder else 0, skip)):
        return None
    eligible = ~catalogue.skipped
    if since:
        eligible &= catalogue.times >= seconds(since)
    if until:
        eligible &= catalogue.times < seconds(until)
    if not eligible.any():
        return None
    vector = embed_query(embedder if len(catalogue.sketches) else None, query.text)
    postings = catalogue.postings(query.weights)
    if half_typed:
        postings |= catalogue.completions(query.subject - postings.keys())
    bonus = _date_bonus(catalogue, query, user.zone)
    found = EventSearch(catalogue, query, postings, vector, eligible=eligible, bonus=bonus, shortlist=SHORTLIST)
    found.embedder = embedder
    return found


def _in_context(catalogue: Catalogue, scores: np.ndarray) -> np.ndarray:
    openings = np.flatnonzero(~catalogue.continues)
    best_of_thread = np.repeat(np.maximum.reduceat(scores, openings), np.diff(openings, append=len(scores)))
    total, lent = scores + SCORE_OF_THREAD * best_of_thread, np.maximum(scores, 0)
    total[1:] += SCORE_BEFORE * lent[:-1] * catalogue.continues[1:]
    total[:-1] += SCORE_AFTER * lent[1:] * catalogue.continues[1:]
    return total


def _date_bonus(catalogue: Catalogue, query: Query, zone: tzinfo) -> np.ndarray:
    bonus, times = np.zeros(len(catalogue)), catalogue.times
    if not query.periods:
        return bonus
    telling = np.flatnonzero(catalogue.told_days)
    told_start = times[telling] + catalogue.told_from[telling].astype(np.int64) * DAY
    told_last = told_start + (catalogue.told_days[telling].astype(np.int64) - 1) * DAY
    told = np.zeros(len(telling), bool)
    for period in query.periods:
        start, end = _midnight(period.first, zone), _midnight(period.last, zone) + DAY
        near = np.flatnonzero((times >= start - DAY) & (times < end + 7 * DAY))
        worth = np.where((times[near] >= start) & (times[near] < end), WITHIN, NEAR)
        bonus[near] = np.maximum(bonus[near], worth * (BROAD if period.days > 7 else 1))
        told |= (told_start < end) & (told_last >= start)
    bonus[telling[told]] += TELLS_OF
    return bonus


def _midnight(day: date, zone: tzinfo) -> int:
    return seconds(datetime.combine(day, time.min, zone))
