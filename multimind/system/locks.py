"""Locks between processes on one machine. The kernel drops each when its holder dies, so none goes stale."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path


@contextmanager
def held(file: Path, *, shared: bool = False, wait: bool = True) -> Iterator[bool]:
    """Takes the lock, and tells whether that worked. With `wait` it always does."""
    with open(file, "a", opener=partial(os.open, mode=0o600)) as handle:
        try:
            fcntl.flock(handle, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            is_ours = False
        else:
            is_ours = True
        yield is_ours
