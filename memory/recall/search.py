"""Scores a person's events with an agent against a message."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from uuid import UUID

import numpy as np
from django.utils import timezone
from django.utils.functional import cached_property

from identities.models import Agent
from identities.profiles.services import visible_fields
from memory.embedding.calls import embed_query, embedder_for
from memory.events.catalogue import MEASURE, EventCatalogue
from memory.index import scoring, unpack
from memory.index.catalogue import seconds
from memory.index.search import Search
from memory.models import Chunk
from memory.recall import completions, personal, ranking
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


class EventSearch(Search):
    """The index's search, with what is particular to turns: dates, threads and the person's own sentences."""

    catalogue: EventCatalogue
    query: Query
    embedder: Embedder | None = None

    @cached_property
    def _sentences(self) -> np.ndarray:
        return self._measures[self._measures["side"] == Chunk.Side.SENTENCE.value]

    @cached_property
    def _chunks(self) -> np.ndarray:
        return self._measures[self._measures["side"] != Chunk.Side.SENTENCE.value]

    @property
    def _measures(self) -> np.ndarray:
        return unpack(b"", MEASURE) if self.measured is None else self.measured

    @cached_property
    def cosines(self) -> np.ndarray:
        """The cosine of each turn's closest chunk, leaving out its single sentences."""
        return scoring.closest(self.catalogue, self._chunks, self._chunks["cosine"])

    def scores(self) -> np.ndarray:
        scores = ranking.in_context(self.catalogue, self.blend(self.cosines)) + self.bonus
        return scores + ranking.TELLS_WHEN * (self.catalogue.told_days > 0) if self.query.asks_when else scores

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
        scores = ranking.OWN_MEANING * near + ranking.BEST_OF_TURN * best_of_turn[places] - ranking.USUALNESS * usual
        scores += self.backing[places]
        return np.asarray(np.rec.fromarrays([places, own["start"], own["end"], scores], dtype=SENTENCE))

    @cached_property
    def backing(self) -> np.ndarray:
        """What each event adds to the scores of its sentences, which may lean on the reply for their meaning."""
        near = self.by_meaning(self.cosines)
        return ranking.TURN_MEANING * near + ranking.TURN_WORDS * self.by_words + self.bonus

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
        dated = self.bonus >= ranking.WITHIN * ranking.BROAD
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


def search(
    user: User,
    agent: Agent,
    message: str,
    *,
    since: datetime | None = None,
    until: datetime | None = None,
    half_typed: bool = False,
) -> EventSearch | None:
    """Scores the person's events with the agent against a message. None when there is none to search.

    With `half_typed`, as in a search box, a word may be unfinished, and small talk is a subject too.
    """
    query = read_query(user, agent, message)
    if half_typed and not (query.subject or query.periods):
        query = replace(query, subject=frozenset(query.weights))
    return search_for(user, agent, query, since=since, until=until, half_typed=half_typed)


def read_query(user: User, agent: Agent, message: str, *, previous: str = "", person: str | None = None) -> Query:
    person = visible_fields(user, agent).get("name", "") if person is None else person
    today = timezone.localdate(timezone=user.zone)
    return Query.read(message, previous=previous, person=person, agent=agent.name, today=today)


def search_for(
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
    """`search`, for a message that has been read. The events in `skip` are not eligible."""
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
        postings |= completions.read(catalogue, query.subject - postings.keys())
    bonus = ranking.date_bonus(catalogue, query, user.zone)
    found = EventSearch(catalogue, query, postings, vector, eligible=eligible, bonus=bonus, shortlist=SHORTLIST)
    found.embedder = embedder
    return found
