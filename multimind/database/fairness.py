"""Sharing what a process has little of: database connections, and room for heavy work."""

import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db import connection


def release_connection() -> None:
    """Gives this thread's connection back to the pool, unless a transaction needs it. The next query takes another."""
    if not connection.in_atomic_block:
        connection.close()


@dataclass(eq=False)
class _Ticket:
    person: Hashable


class FairQueue:
    """Lets so many pieces of work run at once, and one of each person's. People who wait take turns."""

    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._changed = threading.Condition()
        self._waiting: list[_Ticket] = []
        self._running: set[Hashable] = set()

    def __len__(self) -> int:
        """How many pieces of work are running or waiting."""
        with self._changed:
            return len(self._running) + len(self._waiting)

    @contextmanager
    def slot(self, person: Hashable) -> Iterator[None]:
        """Waits for this person's turn, without a database connection."""
        release_connection()
        with self._changed:
            self._waiting.append(ticket := _Ticket(person))
            try:
                self._changed.wait_for(lambda: self._next() is ticket)
                self._running.add(person)
            finally:
                self._waiting.remove(ticket)
                self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._running.remove(person)
                self._waiting.sort(key=lambda waiting: waiting.person == person)  # their others go to the back
                self._changed.notify_all()

    def _next(self) -> _Ticket | None:
        if len(self._running) >= self._slots:
            return None
        return next((ticket for ticket in self._waiting if ticket.person not in self._running), None)
