"""The inverted index. Postgres's own full-text search has neither BM25 nor Chinese."""

import struct
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from django.db import connection

from memory.index import BLOCK, unpack
from memory.index.terms import terms
from memory.models import Event, Keyword

POSTING = np.dtype([("slot", "<u4"), ("said", "u1"), ("replied", "u1")])
MAX_COUNT = 255


def add(shelf_id: int, events: Iterable[Event]) -> None:
    """Enters events that are about to be saved, and notes their lengths on them. The shelf must be locked."""
    rows: defaultdict[tuple[int, str], bytearray] = defaultdict(bytearray)
    for event in events:
        said, replied = Counter(terms(event.said)), Counter(terms(event.replied))
        event.said_terms, event.replied_terms = said.total(), replied.total()
        for term in said.keys() | replied.keys():
            counts = min(said[term], MAX_COUNT), min(replied[term], MAX_COUNT)
            rows[event.slot // BLOCK, term] += struct.pack("<IBB", event.slot, *counts)
    with connection.cursor() as cursor:
        cursor.execute(
            """
            INSERT INTO memory_keyword (shelf_id, block, term, postings)
            SELECT %s, * FROM unnest(%s::int[], %s::text[], %s::bytea[])
            ON CONFLICT (shelf_id, block, term) DO UPDATE SET postings = memory_keyword.postings || excluded.postings
            """,
            [shelf_id, [block for block, _term in rows], [term for _block, term in rows], list(rows.values())],
        )


def without(shelf_id: int, slots: Collection[int]) -> dict[int, bytes]:
    """What would be left of each row that mentions these slots, by its id.

    It reads their blocks whole, and does not trust that an event's text still yields the terms it once did.
    """
    left = {}
    for block in {slot // BLOCK for slot in slots}:
        rows = list(Keyword.objects.filter(shelf=shelf_id, block=block).values_list("id", "postings"))
        postings = unpack(b"".join(packed for _id, packed in rows), POSTING)
        owners = np.repeat(np.arange(len(rows)), [len(packed) // POSTING.itemsize for _id, packed in rows])
        doomed = np.isin(postings["slot"], list(slots))
        edges = np.searchsorted(owners, np.arange(len(rows) + 1))
        for row in np.unique(owners[doomed]):
            own = slice(edges[row], edges[row + 1])
            left[rows[row][0]] = postings[own][~doomed[own]].tobytes()
    return left


def remove(shelf_id: int, slots: Collection[int]) -> int:
    """Returns the number of rows changed. A term that no event uses any more goes with its row."""
    left = without(shelf_id, slots)
    kept = {id: packed for id, packed in left.items() if packed}
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM memory_keyword WHERE id = ANY(%s::bigint[])", [list(left.keys() - kept.keys())])
        cursor.execute(
            """
            UPDATE memory_keyword SET postings = kept.postings
            FROM unnest(%s::bigint[], %s::bytea[]) AS kept (id, postings) WHERE memory_keyword.id = kept.id
            """,
            [list(kept), list(kept.values())],
        )
    return len(left)


def read(shelf_id: int, blocks: Sequence[int], wanted: Collection[str]) -> dict[str, np.ndarray]:
    """The postings of those of the terms that occur."""
    with connection.cursor() as cursor:
        cursor.execute(
            """
            SELECT term, string_agg(postings, '') FROM memory_keyword
            WHERE shelf_id = %s AND block = ANY(%s::int[]) AND term = ANY(%s::text[]) GROUP BY term
            """,
            [shelf_id, list(blocks), list(wanted)],
        )
        return {term: unpack(packed, POSTING) for term, packed in cursor.fetchall()}
