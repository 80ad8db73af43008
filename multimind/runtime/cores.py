"""Keeps a web process's threads on one core.

They take turns at Python's lock anyway, and pass it on at every query and large array. Between cores each pass costs
a wake-up and cold caches, which makes starting many replies at once take about a third longer.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager

_all: set[int] = set()


def settle_on(number: int) -> None:
    """For this thread and those that it starts. Processes that are given different numbers get different cores."""
    if hasattr(os, "sched_setaffinity"):
        _all.update(os.sched_getaffinity(0))
        os.sched_setaffinity(0, {sorted(_all)[number % len(_all)]})


@contextmanager
def elsewhere() -> Iterator[None]:
    """Frees this thread for work that needs no lock, such as a model's arithmetic or a child process."""
    if not _all:
        yield
        return
    home = os.sched_getaffinity(0)
    os.sched_setaffinity(0, _all)
    try:
        yield
    finally:
        os.sched_setaffinity(0, home)
