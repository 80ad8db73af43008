"""Events in the packed index. What the person said is an entry's main side, and the reply its extra one."""

from collections.abc import Collection, Iterable
from datetime import tzinfo
from uuid import UUID

import numpy as np
from pgvector import HalfVector

from identities.models import Agent
from memory.dates import period_told_of
from memory.index import unpack
from memory.index.catalogue import CARD, MAX_LENGTH, Catalogue, seconds
from memory.index.keywords import Keywords
from memory.index.vectors import SKETCH, usual
from memory.models import Chunk, Event, Keyword
from multimind.accounts.models import User
from multimind.database.sql import execute_binary

KEYWORDS = Keywords[int](Keyword, "index")

OPENING = 500  # characters
ENDING = 200

BLOCK = 512  # slots in a block

MAX_HALF_TYPED, MAX_COMPLETIONS = 8, 50  # words
MIN_STEM, MAX_ENDING = 4, 2  # letters


def card(event: Event, said_terms: int, replied_terms: int, zone: tzinfo) -> bytes:
    try:
        day = event.created_at.astimezone(zone).date()
    except OverflowError:  # some exports date a message to the year 1
        day = event.created_at.date()
    period = period_told_of(event.text[:OPENING], day)
    told = ((period.first - day).days, period.days) if period else (0, 0)
    lengths = min(said_terms, MAX_LENGTH), min(replied_terms, MAX_LENGTH)
    asks = any(mark in event.replied[-ENDING:] for mark in "?？")
    return np.array((event.slot, event.thread, seconds(event.created_at), *lengths, *told, asks), CARD).tobytes()


def refresh(index_id: int, slots: Iterable[int], embedder: int | None = None) -> None:
    """Fills the blocks of these slots anew, from the events and chunks as they now are. The index must be locked.

    A hidden event gets no card, so no search finds it. A block holds one embedder's sketches: the one given, or else
    the one it had.
    """
    for block in {slot // BLOCK for slot in slots}:
        execute_binary(
            """
            INSERT INTO memory_drawer AS packed_block (index_id, block, embedder, cards, sketches)
            SELECT %(index)s, %(block)s, 0, coalesce(string_agg(card, '' ORDER BY slot), ''), ''
            FROM memory_event WHERE index_id = %(index)s AND slot BETWEEN %(first)s AND %(last)s AND NOT hidden
            ON CONFLICT (index_id, block) DO UPDATE SET
                cards = excluded.cards,
                embedder = coalesce(%(embedder)s, packed_block.embedder),
                sketches = (
                    SELECT coalesce(string_agg(sketch, ''), '') FROM memory_chunk
                    WHERE index_id = %(index)s AND slot BETWEEN %(first)s AND %(last)s
                    AND embedder = coalesce(%(embedder)s, packed_block.embedder)
                )
            """,
            {
                "index": index_id,
                "block": block,
                "first": block * BLOCK,
                "last": (block + 1) * BLOCK - 1,
                "embedder": embedder,
            },
        )


class EventCatalogue(Catalogue):
    """One person's events with one agent."""

    MEASURE = np.dtype(
        [("slot", ">i4"), ("side", ">i2"), ("start", ">i4"), ("end", ">i4"), ("cosine", ">f4"), ("usualness", ">f4")]
    )

    def __init__(self, index_id: int, cards: bytes, sketches: bytes, embedder: int, skipped: list[int]) -> None:
        super().__init__(unpack(cards, CARD), unpack(sketches, SKETCH))
        self.index_id, self.embedder = index_id, embedder
        self.skipped = np.isin(self.slots, skipped)

    @classmethod
    def load(cls, user: User, agent: Agent, embedder: int, skip: Collection[UUID] = ()) -> "EventCatalogue | None":
        """Reads it with that embedder's sketches, and marks the events in `skip`. None when there are no events."""
        packed_blocks = execute_binary(
            """
            SELECT index_id, cards, CASE WHEN embedder = %(embedder)s THEN sketches ELSE '' END, ARRAY(
                SELECT slot FROM (SELECT * FROM memory_event WHERE source_id = ANY(%(skip)s::uuid[]) OFFSET 0) named
                WHERE user_id = %(user)s AND agent_id = %(agent)s
            )
            FROM memory_drawer JOIN memory_shelf ON memory_shelf.id = index_id
            WHERE user_id = %(user)s AND agent_id = %(agent)s AND cards <> '' ORDER BY block
            """,
            {"user": user.pk, "agent": agent.pk, "embedder": embedder, "skip": list(skip)},
        )
        if not packed_blocks:
            return None
        index_ids, cards, sketches, skipped = zip(*packed_blocks, strict=True)
        return cls(index_ids[0], b"".join(cards), b"".join(sketches), embedder, skipped[0])

    def postings(self, terms: Collection[str]) -> dict[str, np.ndarray]:
        return KEYWORDS.read({self.index_id: range(self.last_slot + 1)}, terms)

    def completions(self, starts: Collection[str]) -> dict[str, np.ndarray]:
        """For each half-typed word that is the start of some indexed ones, the postings of all those together."""
        found = {}
        for start in sorted(starts)[:MAX_HALF_TYPED]:
            if postings := self.postings(self._completed(start)):
                together = np.concatenate(list(postings.values()))
                found[start] = together[np.unique(together["slot"], return_index=True)[1]]
        return found

    def _completed(self, start: str) -> list[str]:
        """The terms that go on from `start` or, failing that, the stem that it has run past: "paint" for "paintin"."""
        indexed = Keyword.objects.filter(index=self.index_id).values_list("term", flat=True).distinct()
        stems = [start[:end] for end in range(max(MIN_STEM, len(start) - MAX_ENDING), len(start))]
        longer = list(indexed.filter(term__startswith=start).order_by("term")[:MAX_COMPLETIONS])
        return longer or list(indexed.filter(term__in=stems).order_by("-term")[:1])

    def measure(self, slots: np.ndarray, query: np.ndarray) -> np.ndarray:
        """A `MEASURE` for each chunk: its cosines with the query, and with the person's usual sentence."""
        [(packed,)] = execute_binary(
            """
            SELECT string_agg(
                int4send(slot) || int2send(side) || int4send(start) || int4send("end")
                || float4send(inner_product(vector, %(query)b::halfvec)::real)
                || float4send(inner_product(vector, %(usual)b::halfvec)::real), ''
            )
            FROM memory_chunk WHERE index_id = %(index)s AND slot = ANY(%(slots)b::int[])
            AND embedder = %(embedder)s AND vector_dims(vector) = %(width)s
            """,
            {
                "index": self.index_id,
                "slots": slots.tolist(),
                "embedder": self.embedder,
                "query": HalfVector(query),
                "usual": HalfVector(usual(self.sketches, Chunk.Side.SENTENCE.value, len(query))),
                "width": len(query),
            },
        )
        return unpack(packed, self.MEASURE)
