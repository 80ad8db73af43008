"""Keeps a web process's threads on one core.

They take turns at Python's lock anyway, and pass it on at every query and large array. Between cores each pass costs
a wake-up and cold caches, which slows the start of many replies at once.
"""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

_all: set[int] = set()


def settle_on(number: int) -> None:
    """For this thread and those that it starts. Processes that are given different numbers get different cores."""
    if hasattr(os, "sched_setaffinity"):
        _all.update(os.sched_getaffinity(0))
        os.sched_setaffinity(0, {sorted(_all)[number % len(_all)]})


@contextmanager
def elsewhere() -> Iterator[None]:
    """Frees this thread, so that a child process which it starts may use any core."""
    if not _all:
        yield
        return
    home = os.sched_getaffinity(0)
    _roam()
    try:
        yield
    finally:
        os.sched_setaffinity(0, home)


def _roam() -> None:
    if _all:
        os.sched_setaffinity(0, _all)


# For arithmetic that needs no lock. A thread that went back to its core afterwards would hold the lock as it moved.
any_core = ThreadPoolExecutor(thread_name_prefix="arithmetic", initializer=_roam)
