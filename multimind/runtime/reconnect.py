"""Carries a process's pool of connections through a restart of Postgres, and through a scrub.

By itself the pool finds dead connections one at a time, doubling its pause after each, until a request times out.
"""

import time
from contextlib import suppress

import psycopg
from django.db import connection
from psycopg_pool import ConnectionPool

from multimind import config
from multimind.database.server import CONNECT_SECONDS
from multimind.privacy.upkeep.scrub import COPYING, NOTICE

RETRY_SECONDS = 0.2
SCRUB_WAIT_SECONDS = 3600


def watch_for_restarts() -> None:
    pool, was_cut = connection.pool, False  # type: ignore[attr-defined]
    while True:
        with (
            suppress(psycopg.OperationalError),
            psycopg.connect(config.DATABASE_URL, connect_timeout=CONNECT_SECONDS, autocommit=True) as sentinel,
        ):
            if was_cut:
                pool.drain()
            wait_out_scrubs(sentinel, pool)
        was_cut = True
        time.sleep(RETRY_SECONDS)


def wait_out_scrubs(sentinel: psycopg.Connection, pool: ConnectionPool) -> None:
    """Lets requests wait longer for a connection during a scrub. It ends when the sentinel's connection is cut.

    While a large table is copied, every pooled connection can be waiting for it.
    """
    usual = pool.timeout
    sentinel.execute(f"LISTEN {NOTICE}")
    try:
        while True:
            notices = [notice.payload for notice in sentinel.notifies(timeout=SCRUB_WAIT_SECONDS, stop_after=1)]
            pool.timeout = SCRUB_WAIT_SECONDS if notices[-1:] == [COPYING] else usual
    finally:
        pool.timeout = usual
