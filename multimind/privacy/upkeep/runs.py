"""What scrubs and backups share: they take turns, and each leaves a row that says how it went."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
from django.db import connection
from django.utils import timezone

from multimind.privacy.upkeep.models import Backup, Problem, Run, Scrub, UpkeepStatus

LOCK = 0x75706B656570
SPARE_BYTES = 128 * 2**20
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.1, 10

Session = psycopg.Connection


class Failure(Exception):
    """Ends a run for a cause that the administrator can mend or wait out."""

    def __init__(self, problem: Problem, detail: str = "") -> None:
        self.problem, self.detail = problem, detail


def connect() -> Session:
    """A connection outside the pool, so that its lock and its settings end with it, however the process ends."""
    session = psycopg.connect(**connection.get_connection_params(), autocommit=True)
    session.execute("SET statement_timeout = 0; SET idle_session_timeout = 0")
    session.execute("SET client_connection_check_interval = '1s'")  # or a killed scrub's table stays locked
    return session


def take_turn(session: Session) -> bool:
    """Takes the lock if it is free. A run that is then still marked as running has lost its process."""
    if not ask(session, "SELECT pg_try_advisory_lock(%s)", LOCK):
        return False
    for model in (Scrub, Backup):
        cut = model.objects.filter(status=UpkeepStatus.RUNNING)
        cut.update(status=UpkeepStatus.FAILED, problem=Problem.INTERRUPTED, ended_at=timezone.now())
    return True


@contextmanager
def recorded(run: Run) -> Iterator[Session]:
    """Waits for the run's turn, and saves how the block ended. A `Failure` goes no further than the row."""
    with connect() as session:
        # Waiting inside Postgres would hold a snapshot, and the scrub that has the lock waits for those to end.
        wait_until(lambda: take_turn(session), seconds=float("inf"))
        run.status, run.started_at, run.ended_at = UpkeepStatus.RUNNING, timezone.now(), None
        run.problem = run.detail = ""
        run.save()
        try:
            yield session
        except Failure as failure:
            run.problem, run.detail = failure.problem, failure.detail
        except BaseException as error:
            run.problem = Problem.ERROR if isinstance(error, Exception) else Problem.INTERRUPTED
            raise
        finally:
            run.status, run.ended_at = UpkeepStatus.FAILED if run.problem else UpkeepStatus.DONE, timezone.now()
            run.save()


def ask(session: Session, query: str, *values: object) -> Any:
    """The one value that a query gives."""
    [(value,)] = session.execute(query, values or None).fetchall()
    return value


def wait_until(condition: Callable[[], object], *, seconds: float) -> bool:
    """Tries again and again, with growing pauses. Returns whether it came true in time."""
    deadline, pause = time.monotonic() + seconds, FIRST_PAUSE_SECONDS
    while not condition():
        if time.monotonic() + pause > deadline:
            return False
        time.sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
    return True


def check_room(folder: Path, size: int) -> None:
    """Refuses work that could fill the disk, which would stop the database too."""
    free, needed = shutil.disk_usage(folder).free, size + SPARE_BYTES
    if free < needed:
        raise Failure(Problem.NO_SPACE, f"{folder}: {free // 2**20:,} MiB < {needed // 2**20:,} MiB")
