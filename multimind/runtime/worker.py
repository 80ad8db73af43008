"""The worker process, which runs jobs."""

import asyncio
import logging
import os
from collections.abc import Callable

from django.db import DatabaseError
from procrastinate import App, PsycopgConnector
from procrastinate.contrib.django import app

from multimind import config
from multimind.database import jobs
from multimind.database.loop import in_database

logger = logging.getLogger(__name__)

NICENESS = 10  # replies come first
HEARTBEAT_SECONDS = 5
POLL_SECONDS = 0.2  # nothing wakes a worker when a lock comes free, so jobs that share one advance by one per poll
GRACEFUL_SECONDS = 5


def run(ready: Callable[[], None]) -> None:
    os.nice(NICENESS)
    app.perform_import_paths()
    ready()
    asyncio.run(_work())


async def _work() -> None:
    # Fetching jobs needs an async connector. Swapping it into Django's app, as procrastinate's own command does,
    # would take the jobs that a job adds out of its transaction. A second app over the same tasks does not.
    connector = PsycopgConnector(conninfo=config.DATABASE_URL, min_size=1, max_size=2)
    runner = App(connector=connector, worker_defaults=app.worker_defaults)
    runner.tasks, runner.periodic_registry = app.tasks, app.periodic_registry
    rescuing = asyncio.create_task(_rescue_stalled_jobs())
    async with runner.open_async():
        await runner.run_worker_async(
            concurrency=config.WORKER_CONCURRENCY,
            delete_jobs="successful",
            fetch_job_polling_interval=POLL_SECONDS,
            update_heartbeat_interval=HEARTBEAT_SECONDS,
            stalled_worker_timeout=jobs.SILENT_SECONDS,
            shutdown_graceful_timeout=GRACEFUL_SECONDS,
        )
    rescuing.cancel()


async def _rescue_stalled_jobs() -> None:
    """Puts back the jobs of dead workers. As a periodic job, this would wait its turn behind long ones."""
    while True:
        try:
            await in_database(jobs.requeue_stalled)
        except DatabaseError:
            logger.warning("Could not look for stalled jobs", exc_info=True)
        await asyncio.sleep(HEARTBEAT_SECONDS)
