"""What each key last read."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from memory.models import Event
from multimind.accounts.models import User
from multimind.outbound.models import Disclosure


@dataclass(frozen=True)
class Read:
    key_id: UUID | None
    tool: str
    at: datetime
    count: int  # of the memories that it was given
    events: list[Event]  # those of them that are not forgotten since


def last_reads(user: User) -> list[Read]:
    """Each key's latest use of each tool that reads."""
    reads = Disclosure.objects.filter(user=user).exclude(key_id=None)
    latest = list(reads.order_by("key_id", "purpose", "-created_at").distinct("key_id", "purpose"))
    events = Event.objects.filter(user=user).in_bulk({id for row in latest for id in row.turns})
    return [
        Read(row.key_id, row.purpose, row.created_at, len(row.turns), [events[id] for id in row.turns if id in events])
        for row in latest
    ]
