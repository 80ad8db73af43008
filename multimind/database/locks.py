"""The lock, one per person, that keeps writers and erasers apart.

Writers share it and an eraser holds it alone. So a writer that finds its source under the lock
knows that the source will still be there when it commits. Never erase inside `writing`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import connection, transaction


@contextmanager
def writing(user_id: UUID) -> Iterator[None]:
    """A transaction during which nothing of this person's is erased."""
    with transaction.atomic():
        _lock("pg_advisory_xact_lock_shared", user_id)
        yield


@contextmanager
def erasing(user_id: UUID) -> Iterator[None]:
    """A transaction during which nothing of this person's is written."""
    with transaction.atomic():
        _lock("pg_advisory_xact_lock", user_id)
        yield


def hold_id(id: UUID) -> None:
    """Holds any other id until the transaction ends, whether or not a row has it yet."""
    _lock("pg_advisory_xact_lock", id)


def _lock(function: str, id: UUID) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(%s)", [id.int >> 65])
