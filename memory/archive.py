"""Turns become events here, and stop being events when they leave the current branch."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from identities.models import Agent
from memory.embedding import embedding_start
from memory.index import catalogue, keywords, spares
from memory.index.terms import terms
from memory.insights import upkeep
from memory.models import Chunk, Event, EventIndex
from multimind.accounts.models import User
from multimind.database.locks import writing
from multimind.privacy.models import Exclusion, Source

BATCH = 1000
MAX_LIVE_TURNS = 20  # more than this at once is a bulk load, whatever caused it


@dataclass(frozen=True)
class Turn:
    source_id: UUID
    conversation_id: UUID
    at: datetime
    said: str
    replied: str
    message_ids: Sequence[UUID]
    previous_source_id: UUID | None


def turns_archive(*, user: User, agent: Agent, turns: Sequence[Turn], live: bool) -> None:
    """Makes or updates the events of these turns, given in their conversations' order. Repeating it is harmless.

    Keywords find them at once. Their vectors follow from a job, ahead of other work if they are `live`.
    """
    for start in range(0, len(turns), BATCH):
        with writing(user.pk):
            allowed = _allowed(user, agent, turns[start : start + BATCH])
            if not allowed:
                continue
            shelf, _created = EventIndex.objects.select_for_update(no_key=True).get_or_create(user=user, agent=agent)
            if events := _shelve(shelf, allowed):
                urgent = live and len(events) <= MAX_LIVE_TURNS
                embedding_start(shelf, live=[event.pk for event in events] if urgent else ())
                upkeep.analyse_if_due(shelf)


def turns_withdraw(*, user: User, agent: Agent, source_ids: Collection[UUID]) -> None:
    """Takes turns out of memory until they are archived again."""
    with writing(user.pk):
        shelf = EventIndex.objects.select_for_update(no_key=True).filter(user=user, agent=agent).first()
        if shelf and (slots := list(shelf.events.filter(pk__in=source_ids).values_list("slot", flat=True))):
            _remove(shelf, slots)
            catalogue.refresh(shelf.pk, slots)
            upkeep.retire_built_on(shelf, source_ids)


def _allowed(user: User, agent: Agent, turns: Sequence[Turn]) -> list[Turn]:
    """The turns that may be remembered.

    A turn said with memory off is excluded for good. One said before is kept, however late its job runs.
    """
    by_id = {turn.source_id: turn for turn in turns if turn.said or turn.replied}
    sources = Source.objects.filter(pk__in=by_id, user=user, agent_id=agent.pk).exclude(exclusion=Exclusion.MEMORY)
    present = set(sources.values_list("pk", flat=True))
    return [turn for id, turn in by_id.items() if id in present]


def _shelve(shelf: EventIndex, turns: list[Turn]) -> list[Event]:
    """Returns the events that are new or changed."""
    known = shelf.events.in_bulk({id for turn in turns for id in (turn.source_id, turn.previous_source_id) if id})
    events, outdated, reworded = [], [], []
    for turn in turns:
        event, old = _event(shelf, turn), known.get(turn.source_id)
        if old is None:
            previous = known.get(turn.previous_source_id) if turn.previous_source_id else None
            event.slot, event.thread = shelf.next_slot, previous.thread if previous else shelf.next_slot
            shelf.next_slot += 1
        elif (old.said, old.replied, old.message_ids) == (event.said, event.replied, event.message_ids):
            continue
        else:
            event.slot, event.thread, event.analysed = old.slot, old.thread, old.analysed and old.said == event.said
            outdated.append(old.slot)
            if old.said != event.said:
                reworded.append(old.pk)
        known[event.pk] = event
        events.append(event)
    if outdated:
        _remove(shelf, outdated)
    if events:
        _add(shelf, events)
        shelf.save(update_fields=["next_slot"])
    if reworded:
        upkeep.retire_built_on(shelf, reworded)
    return events


def _event(shelf: EventIndex, turn: Turn) -> Event:
    return Event(
        source_id=turn.source_id,
        user_id=shelf.user_id,
        agent_id=shelf.agent_id,
        shelf=shelf,
        conversation_id=turn.conversation_id,
        created_at=turn.at,
        said=turn.said,
        replied=turn.replied,
        message_ids=list(turn.message_ids),
    )


def _add(shelf: EventIndex, events: list[Event]) -> None:
    counts = {event.slot: (Counter(terms(event.said)), Counter(terms(event.replied))) for event in events}
    for event in events:
        said, replied = counts[event.slot]
        event.card = catalogue.card(event, said.total(), replied.total(), shelf.user.zone)
    Event.objects.bulk_create(events)
    keywords.add(shelf.pk, counts)
    catalogue.refresh(shelf.pk, counts)


def _remove(shelf: EventIndex, slots: list[int]) -> None:
    events = shelf.events.filter(slot__in=slots)
    keywords.remove(shelf.pk, slots)
    spares.set_aside(events)
    Chunk.objects.filter(event__in=events).delete()
    events.delete()
