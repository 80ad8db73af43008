"""Copies each table's living rows into new files. A plain vacuum would leave words in free space and in indexes."""

from functools import partial

from psycopg.errors import DeadlockDetected, LockNotAvailable

from multimind.privacy.upkeep.models import Problem
from multimind.privacy.upkeep.runs import Failure, Session, ask, wait_until
from multimind.privacy.upkeep.statistics import site_tables

NOTICE, COPYING = "multimind_scrub", "copying"  # tells the site's processes that their queries may have to wait
PATIENCE_SECONDS = 600
# Others queue behind a request for a lock. Autovacuum gives way only after a second, so this is longer.
LOCK_TIMEOUT = "1500ms"

_BY_SIZE = """
    SELECT name, pg_total_relation_size(name) FROM (SELECT quote_ident(unnest(%s::text[])) AS name) names ORDER BY 2
"""


def room_needed(session: Session) -> int:
    """Bytes for a copy of the largest table, and as many again for the log of that copy."""
    return 2 * max(size for _name, size in session.execute(_BY_SIZE, [site_tables()]))


def rewrite(session: Session, names: list[str]) -> bool:
    """Rewrites the tables one at a time, each locked while it is copied. Returns whether the role may do them all.

    The smallest goes first, so that the tries spent waiting for an old transaction to end cost little.
    """
    begun = ask(session, "SELECT pg_current_xact_id()::xid::text")
    session.execute(f"SET lock_timeout = '{LOCK_TIMEOUT}'")
    tables = [name for name, _size in session.execute(_BY_SIZE, [names])]
    allowed = [table for table in tables if _is_allowed(session, table)]
    for table in allowed:
        if not wait_until(partial(_try_rewrite, session, table, begun), seconds=PATIENCE_SECONDS):
            raise Failure(Problem.BUSY)
        # A new file has no visibility map, without which no query can be answered from an index alone.
        session.execute(f"VACUUM (SKIP_LOCKED) {table}")
    session.execute(f"NOTIFY {NOTICE}")
    return allowed == tables


def _is_allowed(session: Session, table: str) -> bool:
    query = """
        SELECT pg_has_role(relowner, 'USAGE') OR pg_has_role(datdba, 'USAGE') FROM pg_class c, pg_database
        WHERE c.oid = %s::regclass AND datname = current_database()
    """
    return ask(session, query, table)


def _try_rewrite(session: Session, table: str, begun: str) -> bool:
    """Returns whether the table is now free of every row that was deleted before the transaction `begun`.

    Postgres copies a deleted row too while any transaction could still see it. `relfrozenxid` says where it drew that
    line.
    """
    session.execute(f"NOTIFY {NOTICE}, '{COPYING}'")
    try:
        session.execute(f"VACUUM FULL {table}")
    except (LockNotAvailable, DeadlockDetected):
        return False
    return ask(session, "SELECT age(relfrozenxid) <= age(%s::xid) FROM pg_class WHERE oid = %s::regclass", begun, table)
