"""Bringing the database's tables up to date."""

import psycopg
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from multimind import config
from multimind.system.output import OperatorError, say
from multimind.system.postgres.programs import OLDEST_PGVECTOR

MIGRATION_LOCK = 0x6D756C74696D696E


def is_empty() -> bool:
    return not MigrationRecorder(connection).has_table()


def migrate() -> None:
    """Applies the migrations that are due. Of several machines that start at once, one does it and the rest wait."""
    if not _is_behind():
        return
    # The lock has a connection of its own, because a pooled one could go back to the pool with it still held.
    with psycopg.connect(config.DATABASE_URL, autocommit=True) as session:
        session.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        if _is_behind():
            _check_server(session)
            say("Updating the database")
            call_command("migrate", interactive=False, verbosity=0)


def _is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def _check_server(session: psycopg.Connection) -> None:
    """Names what a migration would otherwise report with a long traceback."""
    if session.info.parameter_status("server_encoding") != "UTF8":
        raise OperatorError("The database at DATABASE_URL is not in UTF-8. Create it with `createdb --encoding=UTF8`.")
    query = "SELECT coalesce(installed_version, default_version) FROM pg_available_extensions WHERE name = 'vector'"
    found = session.execute(query).fetchone()
    if not found or tuple(map(int, found[0].split(".")[:2])) < OLDEST_PGVECTOR:
        raise OperatorError("The Postgres at DATABASE_URL lacks pgvector 0.7 or newer. Install it on that server.")
    try:
        with session.transaction(force_rollback=True):
            session.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except psycopg.errors.InsufficientPrivilege:
        raise OperatorError(
            "DATABASE_URL's user may not enable pgvector. As a superuser, run `CREATE EXTENSION vector` there."
        ) from None
