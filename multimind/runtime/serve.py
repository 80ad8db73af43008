"""`multimind serve`: a small supervisor that never loads Django, and keeps the site's processes running."""

import errno
import ipaddress
import logging
import logging.config
import os
import select
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from multimind import config, logs
from multimind.database import server
from multimind.starter import files
from multimind.system import data_dir, locks
from multimind.system.output import OperatorError

logger = logging.getLogger(__name__)

WATCH_SECONDS = 0.25
SHORTEST_LIFE_SECONDS = 5  # a child that keeps dying is started no more often than this
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

STOP_SECONDS = 12
THRIFT = {
    "MALLOC_ARENA_MAX": "2",  # glibc gives each thread an arena of its own, and each request has a thread
    "OPENBLAS_NUM_THREADS": "1",  # numpy's threads spin, and our arrays are too small to gain from them
}


class Child:
    """A process in a group of its own, tied to ours by a socket. `child.py` is its side.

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


def serve(*, host: str, port: int, processes: int, only: str | None) -> None:
    if processes < 1:
        raise OperatorError("--processes must be at least 1.")
    logging.config.dictConfig(logs.LOGGING)
    for number in STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _stop)

    with ExitStack() as stack:
        stack.enter_context(sole_use(shared=bool(only)))
        listener = None if only == "worker" else stack.enter_context(_listen(host, port))
        address = _open_to_visitors(listener) if listener else "-"
        stack.enter_context(server.available())
        os.environ["PGAPPNAME"] = server.SERVING_APPLICATION_NAME
        children: list[Child] = []
        stack.callback(_stop_all, children)

        # The first child migrates before it reports ready, which spares a process that would only do that.
        children.append(Child("web" if listener else "worker", listener=listener, announce=address))
        if not children[0].wait_until_ready():
            sys.exit(children.pop().finish(STOP_SECONDS) or 1)
        if listener:
            children += [Child("web", listener=listener, number=number) for number in range(1, processes)]
        if not only:
            children.append(Child("worker"))
        while True:
            time.sleep(WATCH_SECONDS)
            _watch(children)


@contextmanager
def sole_use(*, shared: bool = False) -> Iterator[None]:
    """Keeps a second site, or a restore, off this data directory. Parts of one site (`--only`) share it."""
    data_dir.make(config.DATA_DIR)
    with locks.held(config.DATA_DIR / "serve.lock", shared=shared, wait=False) as is_ours:
        if not is_ours:
            raise OperatorError(f"MultiMind is already running on {config.DATA_DIR}. Stop it first.")
        yield


def _stop(number: int, frame: object) -> None:
    for other in STOP_SIGNALS:
        signal.signal(other, signal.SIG_IGN)  # a second Ctrl-C must not cut the shutdown short
    sys.exit(0)


def _watch(children: list[Child]) -> None:
    try:
        server.revive()
    except OperatorError as error:
        logger.error(str(error))
    for child in [child for child in children if not child.is_alive()]:
        if child.role == "starter":
            child.finish()
            children.remove(child)
        elif time.monotonic() - child.started_at > SHORTEST_LIFE_SECONDS:
            logger.warning("The %s process ended with status %s. Starting it again.", child.role, child.finish())
            children[children.index(child)] = Child(child.role, listener=child.listener, number=child.number)
    if files.wanted().exists() and not any(child.role == "starter" for child in children):
        children.append(Child("starter"))


def _listen(host: str, port: int) -> socket.socket:
    """Ours rather than uvicorn's, so that web processes share it and requests wait out a restart."""
    if not 0 <= port < 2**16:
        raise OperatorError(f"--port must be between 0 and 65535, not {port}.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise OperatorError(f"Port {port} is in use. Stop what uses it, or choose another with --port.") from None
        raise OperatorError(f"Choose another --host or --port: {error.strerror}") from None


def _open_to_visitors(listener: socket.socket) -> str:
    """Lets the children answer to the names that this listener can be reached by, and returns the address to show."""
    if config.SITE_URL:
        return config.SITE_URL
    host, port = listener.getsockname()[:2]
    address = ipaddress.ip_address(host)
    if address.is_loopback:
        allowed = host
    elif config.EMAIL_URL:
        # A link in a mail would otherwise be built from the Host header, which anyone can forge.
        raise OperatorError("To send mail from a site that is open to the network, set MULTIMIND_URL to its address.")
    else:
        # A home network reaches one machine by many names, and a container does not know any of them.
        allowed = "*"
    os.environ.setdefault("MULTIMIND_ALLOWED_HOSTS", allowed)
    if address.is_unspecified:
        return f"http://{_own_address()}:{port}"
    return f"http://[{host}]:{port}" if address.version == 6 else f"http://{host}:{port}"


def _own_address() -> str:
    """The address that this machine's name stands for, or the name itself where that is only loopback."""
    name = socket.gethostname()
    with suppress(OSError):
        address = socket.gethostbyname(name)
        return name if ipaddress.ip_address(address).is_loopback else address
    return "localhost"


def _stop_all(children: list[Child]) -> None:
    for child in children:
        child.ask_to_stop()
    deadline = time.monotonic() + STOP_SECONDS
    for child in children:
        child.finish(max(0, deadline - time.monotonic()))
