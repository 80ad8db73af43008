"""Chunks: making their vectors, and comparing a query with all of a shelf's.

The scan is exact. An approximate index would filter by owner after searching, and so let other people's
turns crowd this person's out.
"""

from dataclasses import dataclass
from uuid import UUID

import numpy as np
from django.db import connection
from pgvector import HalfVector
from pgvector.django import MaxInnerProduct

from memory.index import unpack
from memory.models import Chunk, Event
from multimind.llm.embedders import Embedder, Span

SIMILARITY = np.dtype([("slot", ">i4"), ("side", ">i2"), ("cosine", ">f4")])

# Past these, a message is found by its keywords only.
MAX_CHUNKS = {Chunk.Side.SAID: 256, Chunk.Side.REPLIED: 8}


@dataclass(frozen=True)
class Query:
    embedder: int
    vector: HalfVector


def chunks_of(events: list[Event], embedder: Embedder) -> list[Chunk]:
    """Unsaved chunks, with their vectors."""
    chunks, texts = [], []
    for event in events:
        for side, text in ((Chunk.Side.SAID, event.said), (Chunk.Side.REPLIED, event.replied)):
            for start, end in embedder.split(text)[: MAX_CHUNKS[side]]:
                if text[start:end].strip():
                    place = {"event": event, "shelf_id": event.shelf_id, "slot": event.slot}
                    chunks.append(Chunk(**place, embedder=embedder.key, side=side, start=start, end=end))
                    texts.append(text[start:end])
    for chunk, vector in zip(chunks, embedder.embed(texts) if texts else (), strict=True):
        chunk.vector = vector
    return chunks


def similarities(shelf_id: int, query: Query) -> np.ndarray:
    """A record for each chunk. They come as one value, since a row each would cost far more than the scan."""
    with connection.cursor() as cursor:
        cursor.execute(
            """
            SELECT string_agg(int4send(slot) || int2send(side) || float4send(inner_product(vector, %s)::real), '')
            FROM memory_chunk WHERE shelf_id = %s AND embedder = %s
            """,
            [query.vector.to_text(), shelf_id, query.embedder],
        )
        return unpack(cursor.fetchone()[0], SIMILARITY)


def closest(events: list[Event], query: Query) -> dict[UUID, dict[str, Span]]:
    """For each event and side, the chunk that is nearest to the query."""
    chunks = Chunk.objects.filter(event__in=events, embedder=query.embedder)
    nearest = chunks.order_by("event_id", "side", MaxInnerProduct("vector", query.vector)).distinct("event_id", "side")
    found: dict[UUID, dict[str, Span]] = {}
    for event_id, side, start, end in nearest.values_list("event_id", "side", "start", "end"):
        found.setdefault(event_id, {})[Chunk.Side(side).name.lower()] = start, end
    return found
