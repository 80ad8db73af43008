"""Raw SQL for the few statements that every turn waits for."""

from collections.abc import Mapping
from typing import Any

import psycopg
from django.db import connection


def execute(sql: str, values: Mapping[str, Any], *, prepare: bool = False) -> list[tuple[Any, ...]]:
    """Runs in Django's transaction, but in Postgres's binary format: Django would spell megabytes out in hex.

    `prepare` lets Postgres keep its plan, which suits a statement whose best plan does not depend on the values.
    """
    connection.ensure_connection()
    with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        cursor.execute(sql, values, binary=True, prepare=prepare)
        return cursor.fetchall() if cursor.description else []
