"""Raw SQL for the few statements that every turn waits for."""

import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
import psycopg
from django.db import connection
from psycopg.adapt import Dumper


class _Numbers(Dumper):
    """Packs a flat NumPy array in one step, for a cast to `int[]` or `real[]`. A list is packed number by number."""

    format = psycopg.pq.Format.BINARY

    def dump(self, numbers: np.ndarray) -> bytes:
        name, code = ("float4", ">f4") if numbers.dtype.kind == "f" else ("int4", ">i4")
        elements = np.empty(len(numbers), [("size", ">i4"), ("value", code)])
        elements["size"], elements["value"] = 4, numbers
        # One dimension, no nulls, the elements' type, their count, and the first one's index.
        return struct.pack(">5i", 1, 0, psycopg.adapters.types[name].oid, len(numbers), 1) + elements.tobytes()


def execute(sql: str, values: Mapping[str, Any], *, prepare: bool = False) -> list[tuple[Any, ...]]:
    """Runs in Django's transaction, but in Postgres's binary format: Django would spell megabytes out in hex.

    `prepare` lets Postgres keep its plan, which suits a statement whose best plan does not depend on the values.
    """
    connection.ensure_connection()
    with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        cursor.adapters.register_dumper(np.ndarray, _Numbers)
        cursor.execute(sql, values, binary=True, prepare=prepare)
        return cursor.fetchall() if cursor.description else []
