"""Clears the write-ahead log, which holds a copy of every row that was written lately."""

from multimind.privacy.upkeep.runs import Session, ask, wait_until

PATIENCE_SECONDS = 30  # for an archiver or a replica to catch up


def overwrite(session: Session) -> bool:
    """Returns whether no file of the log holds anything from before this call.

    A checkpoint deletes some old files, and renames others for later use with their bytes in place. Switching to the
    next file fills the rest of the present one with zeros, so the log is then moved through all of those.
    """
    last_old = _switch(session)

    def old_ones_are_retired() -> bool:
        session.execute("CHECKPOINT")
        return min(_files(session)) > last_old

    if not wait_until(old_ones_are_retired, seconds=PATIENCE_SECONDS):
        return False
    last_renamed = max(_files(session))
    while _switch(session) < last_renamed:
        pass
    return True


def _switch(session: Session) -> str:
    """Ends the present file, and returns its name."""
    session.execute("SELECT pg_logical_emit_message(false, 'multimind', '')")  # an empty file is not switched
    return ask(session, "SELECT pg_walfile_name(pg_switch_wal())")


def _files(session: Session) -> list[str]:
    return [name for (name,) in session.execute("SELECT name FROM pg_ls_waldir() WHERE name ~ '^[0-9A-F]{24}$'")]
