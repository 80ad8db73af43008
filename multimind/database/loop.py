"""The process's background event loop, where calls to models run apart from any request or job."""

import asyncio
import contextvars
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any, ParamSpec, TypeVar

import uvloop
from asgiref.sync import sync_to_async
from django.db import connection
from django.utils import translation

from multimind.database import locks
from multimind.database.fairness import release_connection

P = ParamSpec("P")
T = TypeVar("T")

ERASURE_WAIT_SECONDS = 0.25

_starting = threading.Lock()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = uvloop.new_event_loop()
    threading.Thread(target=loop.run_forever, name="background", daemon=True).start()
    return loop


def spawn(work: Coroutine[Any, Any, T]) -> Future[T]:
    """Starts a coroutine in a fresh context, so that it inherits no request's connection or language."""
    with _starting:
        loop = _loop()
    return contextvars.Context().run(asyncio.run_coroutine_threadsafe, work, loop)


def wait(work: Coroutine[Any, Any, T]) -> T:
    """Runs a coroutine for synchronous code, and gives its result."""
    return begin(work).result()


def begin(work: Coroutine[Any, Any, T]) -> Future[T]:
    """Starts a coroutine in the caller's language. The caller's connection goes back to the pool, so it can wait."""
    language = translation.get_language()

    async def run() -> T:
        with translation.override(language):
            return await work

    release_connection()
    return spawn(run())


class DatabaseThreads:
    """Threads on which coroutines use the ORM. Work that can be slow gets its own, so that it holds up no other."""

    def __init__(self, count: int) -> None:
        self._executor = ThreadPoolExecutor(count, thread_name_prefix="database")

    async def __call__(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Runs ORM code in a thread, in the caller's language, and gives the connection back to the pool.

        Code that meets an erasure waits for it without a thread, and then runs again from its start.
        """

        def run() -> T:
            shared = locks.on_shared_thread.set(True)
            try:
                return function(*args, **kwargs)
            finally:
                locks.on_shared_thread.reset(shared)
                connection.close()

        while True:
            try:
                return await sync_to_async(run, thread_sensitive=False, executor=self._executor)()
            except locks.BeingErased:
                await asyncio.sleep(ERASURE_WAIT_SECONDS)


in_database = DatabaseThreads(4)
