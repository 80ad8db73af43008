"""Renews a process's pooled connections as soon as Postgres is back from a restart.

By itself the pool finds dead connections one at a time, doubling its pause after each, until a request times out.
"""

import threading
import time
from contextlib import suppress

import psycopg
from django.db import connection

from multimind import config
from multimind.runtime.database import CONNECT_SECONDS

RETRY_SECONDS = 0.2


def watch_for_restarts() -> None:
    threading.Thread(target=_watch, name="reconnect", daemon=True).start()


def _watch() -> None:
    was_cut = False
    while True:
        with (
            suppress(psycopg.OperationalError),
            psycopg.connect(config.DATABASE_URL, connect_timeout=CONNECT_SECONDS) as sentinel,
        ):
            if was_cut:
                connection.pool.drain()  # type: ignore[attr-defined]
            next(sentinel.notifies())  # none ever comes: this waits for the connection to be cut
        was_cut = True
        time.sleep(RETRY_SECONDS)
