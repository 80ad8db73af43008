"""The scrub, which takes the bytes of erased rows out of Postgres's files.

Each step is harmless twice and receipts are stamped last, so a scrub that was killed is simply run again.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from django.conf import settings
from django.db import OperationalError, ProgrammingError, connection, transaction
from django.utils import timezone
from psycopg import errors

from multimind import config
from multimind.privacy.models import Erasure
from multimind.privacy.upkeep import statistics
from multimind.privacy.upkeep.models import Problem, Scrub, ScrubStep
from multimind.privacy.upkeep.runs import Failure, Session, ask, check_room, recorded, wait_until

T = TypeVar("T")

# A managed Postgres may forbid a function, leave it out, or have it answer that it is not supported.
_REFUSALS = (
    errors.InsufficientPrivilege,
    errors.UndefinedFunction,
    errors.UndefinedFile,
    errors.FeatureNotSupported,
    errors.ObjectNotInPrerequisiteState,
)

_LOG_IS_QUIET = """
    SELECT current_setting('log_min_messages') IN ('log', 'fatal', 'panic')
        AND current_setting('log_min_error_statement') = 'panic'
        AND current_setting('log_statement') IN ('none', 'ddl')
        AND current_setting('log_min_duration_statement') = '-1'
        AND current_setting('log_min_duration_sample') = '-1'
        AND current_setting('log_transaction_sample_rate') = '0'
"""

NOTICE, COPYING = "multimind_scrub", "copying"  # tells the site's processes that their queries may have to wait
PATIENCE_SECONDS = 600
# Others queue behind a request for a lock. Autovacuum gives way only after a second, so this is longer.
LOCK_TIMEOUT = "1500ms"

_BY_SIZE = """
    SELECT name, pg_total_relation_size(name) FROM (SELECT quote_ident(unnest(%s::text[])) AS name) names ORDER BY 2
"""

WAL_PATIENCE_SECONDS = 30  # for an archiver or a replica to catch up

logger = logging.getLogger(__name__)

_ROW_FILES = r"""
    SELECT folder || '/' || name
    FROM regexp_replace(pg_relation_filepath('pg_class'), '/\d+$', '') folder, pg_ls_dir(folder) name
    WHERE name ~ '^\d+(\.\d+)?$'
"""
_STRAYS = r"""
    SELECT path FROM unnest(%s::text[]) path
    WHERE pg_filenode_relation(0, substring(path FROM '/(\d+)[.\d]*$')::oid) IS NULL
        AND (pg_stat_file(path, true)).size > 0
"""


def scrub_run(scrub: Scrub) -> Scrub:
    """Does each step that the database's role may, and stamps the erasures that were made before it began."""
    with recorded(scrub) as session:
        covered = list(Erasure.objects.filter(scrubbed_at=None).values_list("pk", flat=True))
        if not config.EXTERNAL_DATABASE_URL:  # SQL cannot see another server's disk
            check_room(config.DATA_DIR / "postgres", _room_needed(session))
        try:
            scrub.remaining = _steps_left(session)
        except errors.DiskFull:
            raise Failure(Problem.NO_SPACE) from None
        scrub.erasures = Erasure.objects.filter(pk__in=covered).update(
            scrubbed_at=None if scrub.remaining else timezone.now(), scrub_remaining=scrub.remaining
        )
    return scrub


def _steps_left(session: Session) -> list[str]:
    """Runs the steps. Their order matters: each leaves bytes behind that a later one removes."""
    files_before = _if_allowed(_row_files, session)
    done = {
        ScrubStep.STATISTICS: _drop_samples(session),
        ScrubStep.TABLES: rewrite(session, statistics.site_tables()),
        ScrubStep.WAL: _if_allowed(_overwrite_wal, session),
        ScrubStep.STRAY_FILES: files_before and _if_allowed(_remove_strays, session, files_before),
        ScrubStep.LOGS: ask(session, _LOG_IS_QUIET) and not settings.DEBUG,
    }
    return [step.value for step, is_done in done.items() if not is_done]


def _drop_samples(session: Session) -> bool:
    try:
        if not wait_until(_try_withholding, seconds=PATIENCE_SECONDS):
            raise Failure(Problem.BUSY)
    except ProgrammingError:  # a column is sampled, and the role does not own it
        return False
    return rewrite(session, ["pg_statistic"])


def _try_withholding() -> bool:
    """Returns whether it got its locks in time. Others queue behind it, as they do behind a rewrite."""
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(f"SET LOCAL lock_timeout = '{LOCK_TIMEOUT}'")
            statistics.withhold()
    except OperationalError as error:
        if not isinstance(error.__cause__, errors.LockNotAvailable | errors.DeadlockDetected):
            raise
        return False
    return True


def _if_allowed(step: Callable[..., T], *arguments: object) -> T | None:
    with suppress(*_REFUSALS):
        return step(*arguments)
    return None


def _room_needed(session: Session) -> int:
    """Bytes for a copy of the largest table, and as many again for the log of that copy."""
    return 2 * max(size for _name, size in session.execute(_BY_SIZE, [statistics.site_tables()]))


def rewrite(session: Session, names: list[str]) -> bool:
    """Rewrites the tables one at a time, each locked while it is copied. Returns whether the role may do them all.

    A plain vacuum would leave words in free space and in indexes.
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
    except (errors.LockNotAvailable, errors.DeadlockDetected):
        return False
    return ask(session, "SELECT age(relfrozenxid) <= age(%s::xid) FROM pg_class WHERE oid = %s::regclass", begun, table)


def _overwrite_wal(session: Session) -> bool:
    """Clears the write-ahead log, which holds a copy of every row that was written lately. Returns whether it did.

    A checkpoint deletes some old files, and renames others for later use with their bytes in place. Switching to the
    next file fills the rest of the present one with zeros, so the log is then moved through all of those.
    """
    last_old = _switch_wal(session)

    def old_ones_are_retired() -> bool:
        session.execute("CHECKPOINT")
        return min(_wal_files(session)) > last_old

    if not wait_until(old_ones_are_retired, seconds=WAL_PATIENCE_SECONDS):
        return False
    last_renamed = max(_wal_files(session))
    while _switch_wal(session) < last_renamed:
        pass
    return True


def _switch_wal(session: Session) -> str:
    """Ends the present file, and returns its name."""
    session.execute("SELECT pg_logical_emit_message(false, 'multimind', '')")  # an empty file is not switched
    return ask(session, "SELECT pg_walfile_name(pg_switch_wal())")


def _wal_files(session: Session) -> list[str]:
    return [name for (name,) in session.execute("SELECT name FROM pg_ls_waldir() WHERE name ~ '^[0-9A-F]{24}$'")]


def _row_files(session: Session) -> list[str]:
    """The database's files of rows, by their paths in the cluster."""
    return [path for (path,) in session.execute(_ROW_FILES)]


def _remove_strays(session: Session, listed: list[str]) -> bool:
    """Deletes those of the listed files that nothing owns, and returns whether none is left.

    When Postgres crashes while it copies a table, it never deletes the half-made copy.
    A table that is being made has no owner yet either. So the list must be from before the tables were rewritten,
    which outlasted every transaction that ran then.
    """
    strays = [path for (path,) in session.execute(_STRAYS, [listed])]
    if strays and config.EXTERNAL_DATABASE_URL:
        logger.warning("These files in Postgres's data directory belong to no table: %s", " ".join(strays))
        return False
    for path in strays:
        (config.DATA_DIR / "postgres" / path).unlink(missing_ok=True)
    return True
