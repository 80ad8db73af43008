"""People first. A local server often has one slot, so jobs wait until people are idle, and give way when one writes.

Replies and jobs run in different processes, so a reply leaves a mark in the cache, which is a table.
"""

import asyncio
import time
import zlib
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from django.core.cache import cache
from django.db import Error

from multimind.database.loop import in_database
from multimind.llm.targets import Target

T = TypeVar("T")

IDLE_SECONDS = 20  # after a reply, during which its person may well write again
MARK_SECONDS = 4
LOOK_SECONDS = 0.5
RETRY_SECONDS = 5
# On a server that is never idle, jobs wait this long, and then run beside people for this long.
LONGEST_WAIT_SECONDS, TURN_SECONDS = 20 * 60, 10 * 60


class Busy(Exception):
    """Someone is using the local model. Queue the job again, `RETRY_SECONDS` from now, rather than hold a worker."""


async def before_jobs(target: Target, call: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """Makes a call that someone is waiting for. Jobs keep off a local provider meanwhile, and for a while after."""
    if not target.is_local:
        return await call()
    marking = asyncio.create_task(_keep_marking(target))
    try:
        return await call()
    finally:
        marking.cancel()


async def after_people(target: Target, call: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """Makes a job's call. Raises `Busy`, and hangs up if it has begun, when a person is using the local provider."""
    if not target.is_local or await _runs_beside_people(target):
        return await call()
    work = asyncio.create_task(call())
    try:
        while True:
            await asyncio.wait([work], timeout=LOOK_SECONDS)
            if work.done() or await _runs_beside_people(target):
                return await work
    finally:
        work.cancel()
        await asyncio.wait([work])


async def _keep_marking(target: Target) -> None:
    while True:
        with suppress(Error):  # a reply outlasts a restart of the database
            await asyncio.shield(in_database(cache.set, _key(target), True, IDLE_SECONDS + MARK_SECONDS))
        await asyncio.sleep(MARK_SECONDS)


async def is_in_use(target: Target) -> bool:
    return bool(await in_database(cache.get, _key(target)))


async def _runs_beside_people(target: Target) -> bool:
    """Whether a person uses the model during the jobs' turn. Raises `Busy` if one uses it at any other time."""
    if not await is_in_use(target):
        return False
    # The wait for that turn starts when the first job gives way.
    key, now = f"jobs-wait-for:{_key(target)}", time.time()
    since = await in_database(cache.get_or_set, key, now, LONGEST_WAIT_SECONDS + TURN_SECONDS)
    if now - (since or now) < LONGEST_WAIT_SECONDS:
        raise Busy
    return True


def _key(target: Target) -> str:
    # The starter's address is unknown until it runs.
    return f"local-model-in-use:{0 if target.is_starter else zlib.crc32(target.base_url.encode())}"
