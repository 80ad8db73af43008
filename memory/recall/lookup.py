"""Finding the events that bear on a message. Callers check the memory switch: the person may always search."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

import numpy as np
from django.db.models import Q

from identities.models import Agent
from memory.facts import nearness
from memory.index import scoring
from memory.index.terms import is_telling, terms
from memory.learning.withheld import Withheld, with_withheld
from memory.models import Event, Fact
from memory.recall import phrases, quotes
from memory.recall.query import Wish
from memory.recall.quotes import Spans, quote
from memory.recall.search import EventSearch, read_query, search
from memory.recall.selection import select
from multimind.accounts.models import User

__all__ = ["Recalled", "look_up", "matching", "quote", "rank", "recall"]

MIN_TELLING_TERMS = 3
ENDING_TURNS, LATEST_TURNS = 3, 20  # how many turns end a conversation, and among how many they are sought


@dataclass(frozen=True)
class Recalled:
    event: Event
    spans: Spans


def rank(
    user: User, agent: Agent, query: str, *, limit: int, since: datetime | None = None, until: datetime | None = None
) -> list[Event]:
    """The events that fit a query.

    Best first, however weak the match; without a query, newest first. `since` is inclusive and `until` is not.
    """
    if not query.strip():
        return list(with_withheld(Event.objects.of(user, agent).within(since, until))[:limit])
    found = search(user, agent, read_query(user, agent, query), since=since, until=until)
    return _best(found, found.eligible, limit) if found else []


def matching(
    user: User, agent: Agent, query: str, *, limit: int, since: datetime | None = None, until: datetime | None = None
) -> list[Event]:
    """For the person's own search: the events with its words or their starts, then those that are near in meaning."""
    if not terms(query):  # only symbols or the commonest words, which the index lacks
        events = Event.objects.of(user, agent).within(since, until)
        return list(events.filter(Q(said__icontains=query) | Q(replied__icontains=query))[:limit])
    found = search(user, agent, read_query(user, agent, query), since=since, until=until, half_typed=True)
    if found is None:
        return []
    worded = found.worded()
    near = _best(found, found.eligible & found.relevant() & ~worded, limit)
    if found.query.subject:
        near = [event for event in near if _has_a_subject(event)]
    return [*_best(found, found.eligible & worded, limit), *near][:limit]


def look_up(user: User, agent: Agent, query: str, *, limit: int, local_only: bool = False) -> list[Recalled]:
    """`rank`, with the stretches to quote: for the agent's own searches."""
    chosen = {}
    if not query.strip():
        chosen = {event: quotes.choose(event, {}, {}) for event in rank(user, agent, query, limit=limit)}
    elif found := search(user, agent, read_query(user, agent, query), local_only=local_only):
        for event in _best(found, found.eligible, limit):
            chosen[event] = quotes.choose(event, found.rarities, found.closest_stretches(event.slot))
    lineages = {lineage for event in chosen for lineage, _span in Withheld.of(event).sensitive}
    sensitive = list(Fact.objects.filter(lineage__in=lineages)) if lineages else []
    called_for = {fact.lineage for fact in nearness.called_for(user, agent, query, sensitive, local_only=local_only)}
    return _screened(chosen.items(), called_for, looks_back=True)


def recall(
    user: User,
    agent: Agent,
    query: str,
    *,
    previous: str = "",
    skip: Collection[UUID] = (),
    person: str | None = None,
    called_for: Collection[UUID] = (),
    local_only: bool = False,
    is_personal: bool = False,
) -> list[Recalled]:
    """The words worth sending with a message, by event, best first, within a budget.

    `previous` is what the person said a turn earlier, and `skip` holds the sources that the model sees anyway.
    `person` is their name in their profile, from a caller that has read it already. `called_for` holds the lineages
    of the sensitive facts that the message bears on. With `local_only`, the message goes to no outside embedder, and
    with `is_personal` it is never taken for a general question.
    """
    asked = read_query(user, agent, query, previous=previous, person=person)
    if asked.wish == Wish.LAST_CONVERSATION:
        return _screened((event, quotes.ends(event)) for event in _end_of_last_conversation(user, agent, skip))
    found = None if asked.wish == Wish.NOTHING else search(user, agent, asked, skip=skip, local_only=local_only)
    if found is None:
        return []
    if found.is_general and not is_personal:
        chosen = select(found, found.named() & found.eligible, only_statements=True)
    else:
        chosen = select(found, found.related() & found.eligible)
    return _screened(chosen, called_for, looks_back=bool(phrases.LOOKS_BACK.search(query) or asked.asks_when))


def _screened(
    chosen: Iterable[tuple[Event, Spans]], called_for: Collection[UUID] = (), *, looks_back: bool = False
) -> list[Recalled]:
    left = (
        Recalled(event, quotes.screened(event, spans, called_for, looks_back=looks_back)) for event, spans in chosen
    )
    return [each for each in left if each.spans["said"] or each.spans["replied"]]


def _end_of_last_conversation(user: User, agent: Agent, skip: Collection[UUID]) -> list[Event]:
    """The last turns that had a subject, newest first, of the latest conversation other than the one in `skip`."""
    events = Event.objects.of(user, agent)
    others = events.exclude(conversation_id__in=events.filter(pk__in=skip).values("conversation_id"))
    latest = with_withheld(others)[:LATEST_TURNS]
    telling = [e for e in latest if read_query(user, agent, e.said or e.replied, person="").wish == Wish.SUBJECT]
    return [event for event in telling if event.conversation_id == telling[0].conversation_id][:ENDING_TURNS]


def _has_a_subject(event: Event) -> bool:
    """Whether the turn is more than small talk, whose vector lies near that of any nonsense."""
    return sum(map(is_telling, terms(event.text[:1000]))) >= MIN_TELLING_TERMS


def _best(found: EventSearch, eligible: np.ndarray, limit: int) -> list[Event]:
    catalogue = found.catalogue
    slots = catalogue.slots[scoring.best(catalogue, found.scores(), eligible, limit)].tolist()
    events = {
        event.slot: event for event in with_withheld(Event.objects.filter(index=catalogue.index_id, slot__in=slots))
    }
    return [events[slot] for slot in slots if slot in events]
