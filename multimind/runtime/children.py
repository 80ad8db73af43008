"""The supervisor's side of a child process. `child.py` is the other side."""

import os
import select
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

STOP_SECONDS = 12
THRIFT = {
    "MALLOC_ARENA_MAX": "2",  # glibc gives each thread an arena of its own, and each request has a thread
    "OPENBLAS_NUM_THREADS": "1",  # numpy's threads spin, and our arrays are too small to gain from them
}


class Child:
    """A process in a group of its own, tied to ours by a socket.

    The child writes to the socket once it is ready, and kills its group when our end closes, however we died.
    """

    def __init__(
        self, role: str, *, listener: socket.socket | None = None, number: int = 0, announce: str = ""
    ) -> None:
        """`number` tells the web processes apart."""
        self.role, self.listener, self.number = role, listener, number
        self.started_at = time.monotonic()
        self._lifeline, theirs = socket.socketpair()
        descriptors = [theirs.fileno(), *([listener.fileno()] if listener else [])]
        package_parent = str(Path(__file__).resolve().parents[2])
        search_path = os.pathsep.join(filter(None, [package_parent, os.environ.get("PYTHONPATH")]))
        arguments = [role, announce, str(number), *map(str, descriptors)]
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "multimind.runtime.child", *arguments],
                env={**({} if role == "starter" else THRIFT), **os.environ, "PYTHONPATH": search_path},
                stdin=subprocess.DEVNULL,
                pass_fds=descriptors,
                process_group=0,
            )

    def wait_until_ready(self) -> bool:
        """Waits for the child to be ready. Returns False if it ended first."""
        while self.is_alive():
            if select.select([self._lifeline], [], [], 0.2)[0]:
                return bool(self._lifeline.recv(1))
        return False

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask_to_stop(self) -> None:
        self._process.terminate()

    def finish(self, seconds: float = 0) -> int:
        """Waits for the child, kills what is left of its group, and returns its exit status."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._lifeline.close()
        return self._process.wait()


def stop_all(children: list[Child]) -> None:
    for child in children:
        child.ask_to_stop()
    deadline = time.monotonic() + STOP_SECONDS
    for child in children:
        child.finish(max(0, deadline - time.monotonic()))
