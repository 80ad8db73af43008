"""A card for each entry, with all that ranking needs to know of it besides its words."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from datetime import datetime

import numpy as np
from django.utils.functional import cached_property

CARD = np.dtype(
    [
        ("slot", "<i4"),
        ("thread", "<i4"),
        ("at", "<i8"),
        ("main", "<u2"),  # each side's length, in terms
        ("extra", "<u2"),
        ("told_from", "<i2"),  # the period that the entry tells of, if any: its start, in days from `at`
        ("told_days", "u1"),
        ("asks", "?"),  # the extra side ends with a question, so the next entry is likely to be its answer
    ]
)
MAX_LENGTH = 2**16 - 1


def seconds(moment: datetime) -> int:
    return int(moment.timestamp())


class Catalogue(ABC):
    """Cards as columns, in an order that puts each entry between its neighbours. Its place is its position there."""

    MEASURE = np.dtype([("slot", int), ("side", int), ("cosine", float)])

    def __init__(self, cards: np.ndarray, sketches: np.ndarray) -> None:
        self.sketches = sketches
        cards = cards.take(np.argsort(cards["thread"], kind="stable"))
        self.slots, self.times = cards["slot"].copy(), cards["at"].copy()
        self.main_terms, self.extra_terms = cards["main"], cards["extra"]
        self.told_from, self.told_days, self.asks = cards["told_from"], cards["told_days"], cards["asks"]
        self.continues = np.append(False, cards["thread"][1:] == cards["thread"][:-1])
        self.last_slot = int(self.slots.max())

    @abstractmethod
    def postings(self, terms: Collection[str]) -> dict[str, np.ndarray]:
        """The `keywords.POSTING`s of those of the terms that occur."""

    @abstractmethod
    def measure(self, slots: np.ndarray, query: np.ndarray) -> np.ndarray:
        """A `MEASURE` for each vector in these slots, which has its cosine with the query."""

    def __len__(self) -> int:
        return len(self.slots)

    @cached_property
    def _places(self) -> np.ndarray:
        places = np.full(self.last_slot + 2, -1)
        places[self.slots] = np.arange(len(self))
        return places

    def locate(self, records: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places of these records' slots, and the records, less those of entries that came or went meanwhile."""
        places = self._places.take(records["slot"], mode="clip")
        known = places >= 0
        return (places, records) if known.all() else (places[known], records[known])
