"""What recall reads in place of the events themselves: packed rows, a few of which describe thousands of turns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import psycopg
from django.db import connection


def unpack(packed: bytes | memoryview | None, record: np.dtype) -> np.ndarray:
    return np.frombuffer(packed or b"", record)


def execute(sql: str, values: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    """Runs SQL in Django's transaction, but in Postgres's binary format: Django would spell megabytes out in hex."""
    connection.ensure_connection()
    with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        cursor.execute(sql, values, binary=True, prepare=False)
        return cursor.fetchall() if cursor.description else []
