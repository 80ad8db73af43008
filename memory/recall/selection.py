"""Choosing the words that go with a message: the person's own sentences, best first, until a budget is full."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from django.db import DEFAULT_DB_ALIAS
from django.utils.functional import cached_property

from memory.index import scoring
from memory.index.sentences import sentences
from memory.index.terms import is_telling, terms
from memory.learning import answers, withheld
from memory.models import Event
from memory.recall import phrases, quotes
from memory.recall.quotes import Spans
from memory.recall.search import EventSearch
from multimind.database.sql import execute_binary
from multimind.llm.embedders import Span
from multimind.text import count_tokens

# In tokens. A model on a CPU reads the whole budget afresh for each reply.
BUDGET = 730
DATE_TOKENS = 5  # that head each turn's words
BRIEF_TOKENS = 8
ANSWER_TERMS = 60  # a longer message explains itself
CORRECTION_REACH = 120  # characters into a sentence

# The text is read of this many sentences, the best by their vectors, and of this many turns.
SHORTLISTED_SENTENCES, SHORTLISTED_TURNS = 80, 10
LEADING_TURNS = 3  # the best turns as wholes, which are the ones whose replies may be quoted

# What a sentence's wording adds to its score, in standard deviations. An earlier question is much like a new one
# and says little; a statement about oneself says more, and so does a longer sentence, by its logarithm.
QUESTION, FIRST_PERSON, LENGTH, LEADING = -1.7, 0.4, 1.0, 1.0


class QuotedEvent(NamedTuple):
    """The fields of an event that are quoted, in the model's order."""

    source_id: UUID
    said: str
    replied: str
    created_at: datetime
    slot: int
    withheld: Any


@dataclass(frozen=True)
class Stretch:
    """Some of what the person said in the event at a place in the catalogue."""

    place: int
    span: Span
    text: str

    @cached_property
    def tokens(self) -> float:
        """About as many as models count: one for four letters, or for one Chinese character."""
        return (len(self.text) + 1.5 * (len(self.text.encode()) - len(self.text))) / 4


def select(found: EventSearch, eligible: np.ndarray, *, only_statements: bool = False) -> list[tuple[Event, Spans]]:
    """The eligible events to quote, best first, each with its stretches."""
    return Selection(found, eligible, only_statements).quoted() if eligible.any() else []


class Selection:
    """Reads the shortlisted events, and the turns beside them, in one query."""

    def __init__(self, found: EventSearch, eligible: np.ndarray, only_statements: bool) -> None:
        self.found, self.catalogue, self.only_statements = found, found.catalogue, only_statements
        self.turns: list[int] = scoring.best(self.catalogue, found.scores(), eligible, SHORTLISTED_TURNS).tolist()
        self.leading = self.turns[:LEADING_TURNS]
        self.measured = found.sentences()
        own = self.measured[eligible[self.measured["place"]]]
        self.shortlist = own[np.lexsort((-own["place"], -own["score"]))[:SHORTLISTED_SENTENCES]]
        places = {*self.turns, *self.shortlist["place"].tolist()}
        places |= {place + 1 for place in places if self._goes_on(place)}
        self.asking = {place - 1 for place in places if self._may_answer(place)}
        self.events = self._read(places | self.asking)
        self.questions: dict[int, list[Span]] = {}

    def _goes_on(self, place: int) -> bool:
        return place + 1 < len(self.catalogue) and self.catalogue.continues[place + 1]

    def _may_answer(self, place: int) -> bool:
        """Whether a turn is short, and follows a reply that asks something and that the model does not see anyway."""
        catalogue = self.catalogue
        follows = catalogue.continues[place] and catalogue.asks[place - 1] and self.found.eligible[place - 1]
        return bool(follows and catalogue.main_terms[place] <= ANSWER_TERMS)

    def _read(self, places: set[int]) -> dict[int, QuotedEvent]:
        """The ORM would take longer over these rows than all the ranking."""
        by_slot = {int(self.catalogue.slots[place]): place for place in places}
        replying = self.asking | set(self.leading if self.found.query.about_reply else ())
        rows = execute_binary(
            f"""
            SELECT source_id, said, CASE WHEN slot = ANY(%(replying)b::int[]) THEN replied ELSE '' END, created_at,
                slot, {withheld.COLUMN}
            FROM memory_event WHERE index_id = %(index)s AND slot = ANY(%(slots)b::int[])
            """,
            {
                "index": self.catalogue.index_id,
                "slots": list(by_slot),
                "replying": self.catalogue.slots[list(replying)].tolist(),
            },
        )
        return {by_slot[row.slot]: row for row in map(QuotedEvent._make, rows)}

    def quoted(self) -> list[tuple[Event, Spans]]:
        replies, said = self._replies(), self._fill()
        quoted = []
        for place in dict.fromkeys([*replies, *said, *self.questions]):
            replied = quotes.merged([*replies.get(place, []), *self.questions.get(place, [])])
            quoted.append((self._event(place), {"said": quotes.merged(said.get(place, [])), "replied": replied}))
        return quoted

    def _event(self, place: int) -> Event:
        """The event, with the fields that were not read deferred."""
        read = self.events[place]._asdict()
        column = read.pop("withheld")
        if not read["replied"]:
            del read["replied"]
        event = Event.from_db(DEFAULT_DB_ALIAS, list(read), list(read.values()))
        event.withheld = column  # type: ignore[attr-defined]
        return event

    def _replies(self) -> dict[int, list[list[int]]]:
        places = filter(self.events.__contains__, self.leading if self.found.query.about_reply else ())
        replied = {place: self.events[place].replied for place in places}
        return {place: self._passages(place, "replied", text) for place, text in replied.items() if text}

    def _question(self, place: int) -> Span | None:
        """Where the reply before a turn asks what that turn answers. It is withheld with any of the answer."""
        if place - 1 not in self.asking or not (place in self.events and place - 1 in self.events):
            return None
        answer = self.events[place]
        if answer.withheld not in (None, [[], []]) or not answers.leans_on_question(answer.said):
            return None
        return answers.closing_question(self.events[place - 1].replied)

    def _passages(self, place: int, side: str, text: str) -> list[list[int]]:
        closest = self.found.closest_stretches(self.events[place].slot).get(side)
        return quotes.passages(text, side, self.found.rarities, closest)

    def _fill(self) -> dict[int, list[Span]]:
        """Takes each stretch that fits together with its sequels, and none twice."""
        chosen: dict[int, list[Span]] = {}
        heard: set[str] = set()
        room: float = BUDGET
        for stretch in self._ranked():
            if stretch.tokens + DATE_TOKENS * (stretch.place not in chosen) > room:
                continue
            if self._is_heard(stretch, heard, chosen) or not (_says_something(stretch.text) or self._asked(stretch)):
                continue
            group = [
                stretch,
                *(sequel for sequel in self._sequels(stretch) if not self._is_heard(sequel, heard, chosen)),
            ]
            cost = sum(each.tokens for each in group) + DATE_TOKENS * len({each.place for each in group} - set(chosen))
            asked = {
                each.place - 1: span for each in group if each.span[0] == 0 and (span := self._question(each.place))
            }
            cost += sum(count_tokens(self.events[place].replied[slice(*asked[place])]) + DATE_TOKENS for place in asked)
            if cost <= room:
                room -= cost
                self.questions |= {place: [span] for place, span in asked.items()}
                for each in group:
                    chosen.setdefault(each.place, []).append(each.span)
                    heard.add(each.text)
        return chosen

    def _asked(self, stretch: Stretch) -> Span | None:
        return self._question(stretch.place) if stretch.span[0] == 0 else None

    def _is_heard(self, stretch: Stretch, heard: set[str], chosen: dict[int, list[Span]]) -> bool:
        """Whether its words have been taken. A "yes" to another question is no repeat."""
        return stretch.span in chosen.get(stretch.place, ()) if self._asked(stretch) else stretch.text in heard

    def _ranked(self) -> list[Stretch]:
        """Best first. Of two equals, the later comes first."""
        scored = [
            (score + _worth(stretch) + LEADING * (stretch.place in self.leading), stretch)
            for score, stretch in (*self._sentences(), *self._passages_without_vectors(), *self._leading_answers())
            if stretch.text and not (self.only_statements and _only_asks(stretch.text))
        ]
        scored.sort(key=lambda pair: (pair[0], self.events[pair[1].place].created_at), reverse=True)
        return [stretch for _score, stretch in scored]

    def _sentences(self) -> Iterator[tuple[float, Stretch]]:
        for place, start, end, score in self.shortlist.tolist():
            if place in self.events:
                yield score, self._stretch(place, (start, end))

    def _passages_without_vectors(self) -> Iterator[tuple[float, Stretch]]:
        """Stands in for the sentences of a turn that is not embedded yet, or too long for all of them to be."""
        for place in filter(self.events.__contains__, self.turns):
            said, own = self.events[place].said, self.measured[self.measured["place"] == place]
            if (own["end"] - own["start"]).sum() < len(said):
                score = max(self.found.backing[place], own["score"].max(initial=-np.inf))
                for start, end in self._passages(place, "said", said):
                    yield score, self._stretch(place, (start, end))

    def _leading_answers(self) -> Iterator[tuple[float, Stretch]]:
        """The answers to the best turns' questions, which may have no word or meaning of their own."""
        for place in self.leading:
            if self._question(place + 1) and self.found.eligible[place + 1]:
                for span in sentences(self.events[place + 1].said)[:1]:
                    yield self.found.backing[place], self._stretch(place + 1, span)

    def _stretch(self, place: int, span: Span) -> Stretch:
        return Stretch(place, span, self.events[place].said[slice(*span)].strip())

    def _sequels(self, stretch: Stretch) -> Iterator[Stretch]:
        """What must be read with a stretch: a correction that follows it, or a brief answer to its reply."""
        yield from self._correction(stretch.place, stretch.span[1])
        place = stretch.place
        while self._goes_on(place) and place + 1 in self.events:
            place += 1
            whole = self._stretch(place, (0, len(self.events[place].said)))
            if correction := self._correction(place, 0):
                yield from correction
            elif self.catalogue.asks[place - 1] and _is_brief_answer(whole):
                yield whole
            else:
                return

    def _correction(self, place: int, start: int) -> list[Stretch]:
        """The sentence that begins here, if it corrects something. A mere "Sorry, I was wrong." brings the next too."""
        said = self.events[place].said
        if not phrases.CORRECTION.search(said[start : start + CORRECTION_REACH].lstrip()):
            return []
        following = [self._stretch(place, span) for span in sentences(said) if span[1] > start]
        if not (following and phrases.CORRECTION.search(following[0].text)):
            return []
        return following[: 2 if following[0].tokens <= BRIEF_TOKENS else 1]


def _worth(stretch: Stretch) -> float:
    asks, of_self = bool(phrases.QUESTION.search(stretch.text)), bool(phrases.FIRST_PERSON.search(stretch.text))
    return QUESTION * asks + FIRST_PERSON * of_self + LENGTH * math.log(stretch.tokens)


def _only_asks(text: str) -> bool:
    """Whether a sentence is a question or a request that tells nothing of the person."""
    return bool(phrases.QUESTION.search(text) or phrases.REQUEST.search(text)) and not phrases.OWN.search(text)


def _says_something(text: str) -> bool:
    return any(map(is_telling, terms(phrases.PLEASANTRY.sub(" ", text))))


def _is_brief_answer(stretch: Stretch) -> bool:
    text = stretch.text
    return stretch.tokens <= BRIEF_TOKENS and not phrases.QUESTION.search(text) and _says_something(text)
