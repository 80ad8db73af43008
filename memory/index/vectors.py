"""Chunks, and their nearness to a query.

Every chunk of a shelf is compared roughly, by its sketch: one bit for the sign of each dimension. The promising
ones are then measured exactly. An index over the whole table would filter by owner only after searching, and so
let other people's turns crowd this person's out.
"""

import numpy as np

from memory.index import unpack
from memory.models import Chunk, Event
from multimind.database.sql import execute_binary
from multimind.llm.embedders import Embedder, Span

SKETCH_BITS = 384
SKETCH = np.dtype([("slot", "<i4"), ("side", "<i4"), ("bits", "<u8", SKETCH_BITS // 64)])
MEASURE = np.dtype([("slot", ">i4"), ("side", ">i2"), ("start", ">i4"), ("end", ">i4"), ("cosine", ">f4")])

# Past so many chunks, the rest of a message is found by its keywords only.
MAX_SAID_CHUNKS = 256
MAX_REPLIED_CHUNKS = 8


def chunks_of(events: list[Event], embedder: Embedder) -> list[Chunk]:
    """Unsaved chunks, with their vectors."""
    pieces = [(event, *piece) for event in events for piece in _pieces(event, embedder) if piece[2].strip()]
    vectors = embedder.embed([text for *_place, text in pieces]) if pieces else ()
    return [
        Chunk(
            event=event,
            shelf_id=event.shelf_id,
            slot=event.slot,
            embedder=embedder.key,
            side=side,
            start=start,
            end=end,
            vector=vector,
            sketch=sketch(event.slot, side, vector),
        )
        for (event, side, (start, end), _text), vector in zip(pieces, vectors, strict=True)
    ]


def _pieces(event: Event, embedder: Embedder) -> list[tuple[Chunk.Side, Span, str]]:
    """The stretches of an event to embed.

    A short turn is read whole. In a long one the sides are kept apart, so the reply cannot drown the person.
    """
    if len(embedder.split(event.text)) == 1:
        return [(Chunk.Side.BOTH, (0, len(event.text)), event.text)]
    sides = (Chunk.Side.SAID, event.said, MAX_SAID_CHUNKS), (Chunk.Side.REPLIED, event.replied, MAX_REPLIED_CHUNKS)
    return [(side, span, text[slice(*span)]) for side, text, most in sides for span in embedder.split(text)[:most]]


def sketch(slot: int, side: int, vector: np.ndarray) -> bytes:
    return np.array((slot, side, _bits(vector)), SKETCH).tobytes()


def _bits(vector: np.ndarray) -> np.ndarray:
    """A vector's signs, packed. A wider vector is folded onto itself first, which keeps angles about the same."""
    folded = np.append(vector, np.zeros(-len(vector) % SKETCH_BITS, vector.dtype)).reshape(-1, SKETCH_BITS).sum(axis=0)
    return np.packbits(folded > 0).view("<u8")


def estimate(sketches: np.ndarray, query: np.ndarray) -> np.ndarray:
    """Rough cosines: the share of signs that differ is about the angle's share of a half turn."""
    differing = np.zeros(len(sketches), np.uint16)
    for column, bits in enumerate(_bits(query)):
        differing += np.bitwise_count(sketches["bits"][:, column] ^ bits)
    return np.cos(np.arange(SKETCH_BITS + 1, dtype=np.float32) * np.pi / min(len(query), SKETCH_BITS))[differing]


def measure(shelf_id: int, slots: np.ndarray, embedder: int, query: np.ndarray) -> np.ndarray:
    """A `MEASURE` for each chunk in these slots."""
    [(packed,)] = execute_binary(
        """
        SELECT string_agg(
            int4send(slot) || int2send(side) || int4send(start) || int4send("end")
            || float4send(inner_product(vector, %(query)b::real[]::halfvec)::real), ''
        )
        FROM memory_chunk WHERE shelf_id = %(shelf)s AND slot = ANY(%(slots)b::int[])
        AND embedder = %(embedder)s AND vector_dims(vector) = %(width)s
        """,
        {
            "shelf": shelf_id,
            "slots": slots.tolist(),
            "embedder": embedder,
            "query": query.tolist(),
            "width": len(query),
        },
    )
    return unpack(packed, MEASURE)
