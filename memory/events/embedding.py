"""The vectors of events: one for the turn, or several for a long one, and one for each of the person's sentences."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from identities.models import Agent
from memory.embedding import Backlog, embeddable, embedder_for, register
from memory.events import catalogue
from memory.index.sentences import sentences
from memory.index.vectors import sketch
from memory.models import Chunk, Event, EventIndex
from multimind.accounts.models import User
from multimind.database.locks import writing
from multimind.llm import embedders
from multimind.llm.embedders import Embedder, Span

BATCH_EVENTS = 100
BATCH_CHARACTERS = 16_000

# Past so many chunks, the rest of a message is found by its keywords only.
MAX_SAID_CHUNKS = 256
MAX_REPLIED_CHUNKS = 8


@dataclass(frozen=True)
class EmbeddingProgress:
    embedded: int
    total: int
    keywords_only: bool  # the person allows only local models here, and the embedder is not one


def embedding_progress(user: User, agent: Agent) -> EmbeddingProgress:
    embedder = embedders.current()
    embedded = Count("pk", filter=Q(embedder=embedder.key))
    counts = embeddable(Event.objects.of(user, agent), embedder).aggregate(embedded=embedded, total=Count("pk"))
    return EmbeddingProgress(**counts, keywords_only=embedder_for(user, agent) is None)


@register
@dataclass
class EventBacklog(Backlog):
    """The newest events go first."""

    only: Collection[UUID] = ()

    @staticmethod
    def owners(embedder: Embedder) -> QuerySet[EventIndex]:
        lacking = Event.objects.filter(index=OuterRef("pk")).lacking_vectors(embedder.key)
        return EventIndex.objects.filter(Exists(embeddable(lacking, embedder)))

    def embed_next(self, embedder: Embedder) -> bool:
        index = EventIndex.objects.filter(user=self.user, agent=self.agent).values("pk")[:1]
        lacking = Event.objects.filter(Q(pk__in=self.only) if self.only else Q(), index=index)
        # A new event has no chunks, and knowing that saves two statements on each turn.
        has_chunks = Exists(Chunk.objects.filter(event=OuterRef("pk")))
        lacking = embeddable(lacking.lacking_vectors(embedder.key), embedder).annotate(read_before=has_chunks)
        if not (waiting := list(lacking.order_by("-slot")[:BATCH_EVENTS])):
            return False
        events = _first_batch(waiting)
        read_before = [event for event in events if event.read_before]  # type: ignore[attr-defined]
        vectors = _known_vectors(read_before, embedder.key)
        embedder.fetch()  # splitting takes its tokenizer
        chunks = [chunk for event in events for chunk in _chunks(event, embedder)]
        texts = [text for chunk in chunks if (text := _text(chunk.event, chunk)) not in vectors]
        vectors |= self.vectors_of(embedder, events, texts)
        for chunk in chunks:
            chunk.vector = vectors[_text(chunk.event, chunk)]
            chunk.sketch = sketch(chunk.slot, chunk.side, chunk.vector)
        with writing(self.user.pk):
            _save(events, read_before, chunks, embedder.key)
        return len(events) < len(waiting) or len(waiting) == BATCH_EVENTS


def _first_batch(events: Iterable[Event]) -> list[Event]:
    batch, size = [], 0
    for event in events:
        batch.append(event)
        if (size := size + len(event.text)) >= BATCH_CHARACTERS:
            break
    return batch


def _known_vectors(events: list[Event], embedder: int) -> dict[str, np.ndarray]:
    """What this embedder made of these events before, so that no text is embedded twice."""
    by_id = {event.pk: event for event in events}
    kept = Chunk.objects.filter(event__in=events, embedder=embedder)
    return {_text(by_id[chunk.event_id], chunk): np.array(chunk.vector) for chunk in kept}


def _chunks(event: Event, embedder: Embedder) -> list[Chunk]:
    """Unsaved, and without their vectors."""
    shared = {"event": event, "index_id": event.index_id, "slot": event.slot, "embedder": embedder.key}
    chunks = (Chunk(side=side, start=start, end=end, **shared) for side, (start, end) in _pieces(event, embedder))
    return [chunk for chunk in chunks if _text(event, chunk)]


def _pieces(event: Event, embedder: Embedder) -> list[tuple[Chunk.Side, Span]]:
    """The stretches to embed: the turn, and then each of the person's sentences.

    A short turn is read whole. In a long one the sides are kept apart, so the reply cannot drown the person.
    """
    own = [(Chunk.Side.SENTENCE, span) for span in sentences(event.said)]
    if len(embedder.split(event.text)) == 1:
        return [(Chunk.Side.BOTH, (0, len(event.text))), *own]
    sides = (Chunk.Side.SAID, event.said, MAX_SAID_CHUNKS), (Chunk.Side.REPLIED, event.replied, MAX_REPLIED_CHUNKS)
    return [(side, span) for side, text, most in sides for span in embedder.split(text)[:most]] + own


def _text(event: Event, chunk: Chunk) -> str:
    side = chunk.side
    whole = event.text if side == Chunk.Side.BOTH else event.replied if side == Chunk.Side.REPLIED else event.said
    return whole[chunk.start : chunk.end].strip()


def _save(events: list[Event], read_before: list[Event], chunks: list[Chunk], embedder: int) -> None:
    index_id = events[0].index_id
    if not EventIndex.objects.select_for_update(no_key=True).filter(pk=index_id).exists():
        return
    as_read = {(event.pk, event.archived_at, event.embedder) for event in events}
    present = Event.objects.filter(pk__in=[event.pk for event in events]).values_list("pk", "archived_at", "embedder")
    unchanged = {id for id, *_state in as_read.intersection(present)}
    outdated = [event for event in read_before if event.pk in unchanged]
    Chunk.objects.filter(event__in=outdated).delete()
    Chunk.objects.bulk_create(chunk for chunk in chunks if chunk.event_id in unchanged and chunk.vector.any())
    Event.objects.filter(pk__in=unchanged).update(embedder=embedder)
    catalogue.refresh(index_id, (event.slot for event in events), embedder)
