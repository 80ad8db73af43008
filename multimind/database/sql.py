"""Raw SQL for the memory index, which keeps megabytes of packed records."""

from collections.abc import Mapping
from typing import Any

import psycopg
from django.db import connection
from pgvector import HalfVector
from pgvector.psycopg.halfvec import HalfVectorBinaryDumper


def execute_binary(sql: str, values: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    """Runs a statement in Django's transaction, and returns its rows in Postgres's binary format.

    Django's cursor has bytes spelt out in hex. Reading the index of 100,000 turns then takes 47 ms of CPU, not 16.
    """
    connection.ensure_connection()
    with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        cursor.adapters.register_dumper(HalfVector, HalfVectorBinaryDumper)
        cursor.execute(sql, values, binary=True)
        return cursor.fetchall() if cursor.description else []
