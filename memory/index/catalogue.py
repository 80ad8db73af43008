"""A card for each event: its place in its conversation, its time and its length."""

from collections.abc import Iterable
from datetime import datetime

import numpy as np

from identities.models import Agent
from memory.index import BLOCK, unpack
from memory.models import Drawer, Event
from multimind.accounts.models import User

CARD = np.dtype([("slot", "<i4"), ("thread", "<i4"), ("at", "<i8"), ("said", "<u2"), ("replied", "<u2")])
MAX_LENGTH = 2**16 - 1


def refresh(shelf_id: int, slots: Iterable[int]) -> None:
    """Writes the cards around these slots anew, from the events as they now are. The shelf must be locked."""
    for block in {slot // BLOCK for slot in slots}:
        events = Event.objects.filter(shelf=shelf_id, slot__gte=block * BLOCK, slot__lt=(block + 1) * BLOCK)
        rows = events.order_by("slot").values_list("slot", "thread", "created_at", "said_terms", "replied_terms")
        cards = [
            (slot, thread, seconds(at), min(said, MAX_LENGTH), min(replied, MAX_LENGTH))
            for slot, thread, at, said, replied in rows
        ]
        packed = np.array(cards, CARD).tobytes()
        Drawer.objects.update_or_create(shelf_id=shelf_id, block=block, defaults={"cards": packed})


def seconds(moment: datetime) -> int:
    return int(moment.timestamp())


class Catalogue:
    """A shelf's events as columns, in an order that puts each turn between its neighbours."""

    def __init__(self, shelf_id: int, cards: np.ndarray) -> None:
        self.shelf_id = shelf_id
        order = np.argsort(cards["thread"], kind="stable")
        self.slots, self.threads, self.times, self.said_terms, self.replied_terms = (
            cards[column][order] for column in ("slot", "thread", "at", "said", "replied")
        )
        last = int(self.slots.max())
        self.blocks = range(last // BLOCK + 1)
        self._places = np.full(last + 2, -1)
        self._places[self.slots] = np.arange(len(cards))

    @classmethod
    def load(cls, user: User, agent: Agent) -> "Catalogue | None":
        """None when there are no events."""
        drawers = Drawer.objects.filter(shelf__user=user, shelf__agent=agent)
        rows = sorted(drawers.values_list("block", "shelf", "cards"))
        cards = unpack(b"".join(packed for *_ids, packed in rows), CARD)
        return cls(rows[0][1], cards) if len(cards) else None

    def __len__(self) -> int:
        return len(self.slots)

    def locate(self, records: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places of these records' slots, and the records, less those of events that came or went meanwhile."""
        places = self._places.take(records["slot"], mode="clip")
        known = places >= 0
        return (places, records) if known.all() else (places[known], records[known])
