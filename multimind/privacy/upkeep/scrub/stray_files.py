"""Files that belong to no table. When Postgres crashes while it copies one, it never deletes the half-made copy."""

import logging

from multimind import config
from multimind.privacy.upkeep.runs import Session

logger = logging.getLogger(__name__)

_LISTING = r"""
    SELECT folder || '/' || name
    FROM regexp_replace(pg_relation_filepath('pg_class'), '/\d+$', '') folder, pg_ls_dir(folder) name
    WHERE name ~ '^\d+(\.\d+)?$'
"""
_STRAYS = r"""
    SELECT path FROM unnest(%s::text[]) path
    WHERE pg_filenode_relation(0, substring(path FROM '/(\d+)[.\d]*$')::oid) IS NULL
        AND (pg_stat_file(path, true)).size > 0
"""


def listing(session: Session) -> list[str]:
    """The database's files of rows, by their paths in the cluster."""
    return [path for (path,) in session.execute(_LISTING)]


def remove(session: Session, listed: list[str]) -> bool:
    """Deletes those of the listed files that nothing owns, and returns whether none is left.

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
