"""The private cluster. It runs while any command uses it: the first one starts it, and the last one stops it."""

import locale
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.utils.functional import cached_property

from multimind.system import locks
from multimind.system.output import OperatorError, say
from multimind.system.postgres import NAME, PORT, SOCKET_NAME, programs, socket_dir_of
from multimind.system.postgres.account import Account, make_passable

START_SECONDS = 600  # recovery after a crash may have much to replay
STOP_SECONDS = 60
START_ATTEMPTS = 10
MAX_LOG_BYTES = 10 * 2**20
OUTSIDE_CLUSTERS_DIR = Path("/var/lib/multimind-clusters")

SETTINGS = {
    "listen_addresses": "",
    "port": PORT,
    "max_connections": 200,
    "shared_buffers": "128MB",
    "work_mem": "16MB",
    "max_wal_size": "256MB",
    "random_page_cost": 1.1,
    "jit": "off",
    "timezone": "UTC",
    # Errors quote statements and values. Here `log` ranks above `error`, so none of them is written.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}
NOT_DURABLE = {"fsync": "off", "synchronous_commit": "off", "full_page_writes": "off"}


class Cluster:
    def __init__(self, data_dir: Path, cache_dir: Path, *, durable: bool = True) -> None:
        self.data_dir, self.cache_dir, self.durable = data_dir, cache_dir, durable
        self.folder = data_dir / "postgres"
        self.socket_dir = socket_dir_of(data_dir)
        self.log = data_dir / "postgres.log"
        self._process: subprocess.Popen | None = None

    @contextmanager
    def running(self) -> Iterator[None]:
        users = self.data_dir / "postgres-users.lock"
        try:
            with locks.held(users, shared=True):
                self.ensure_running()
                yield
        finally:
            with locks.held(users, wait=False) as is_last:
                if is_last:
                    self._stop()

    def ensure_running(self) -> None:
        """Starts the server, or adopts one that is up, such as one that outlived a killed site."""
        if self._process:
            self._process.poll()  # Postgres takes a dead server that nobody has reaped for a living one.
        if self._is_ready():
            return
        with locks.held(self.data_dir / "postgres-start.lock"):
            if not self.major():
                self._create()
            self._start()

    def major(self) -> int | None:
        """The version that made the cluster. No other can open it."""
        file = self.folder / "PG_VERSION"
        return int(file.read_text()) if file.exists() else None

    @cached_property
    def _account(self) -> Account:
        return Account.for_cluster(self.folder)

    @cached_property
    def _bin(self) -> Path:
        return programs.server(self.cache_dir, self._account, self.major())

    def _create(self) -> None:
        if self.folder.is_symlink() or self.folder.exists():
            raise OperatorError(f"{self.folder} holds no database. Move it away, then start again or restore a backup.")
        initdb = self._bin / "initdb"
        is_inside = self._account.can_reach(self.data_dir)
        if not is_inside:
            make_passable(OUTSIDE_CLUSTERS_DIR)
        # Built under another name, so that an interrupted start leaves no half-made cluster in its place.
        draft = Path(tempfile.mkdtemp(prefix="postgres-", dir=self.data_dir if is_inside else OUTSIDE_CLUSTERS_DIR))
        try:
            self._account.own(draft)
            # Trust is safe because the only way in is a socket in a directory that is closed to others.
            options = [f"--username={NAME}", "--auth=trust", "--encoding=UTF8", "--locale=C"]
            options += [f"--lc-ctype={_unicode_locale()}", *([] if self.durable else ["--no-sync"])]
            self._run(initdb, "--pgdata", draft, *options)
            single = ["--single", "-D", str(draft), "-c", "exit_on_error=on", "postgres"]
            self._run(self._bin / "postgres", *single, script=f"CREATE DATABASE {NAME}\n")
        except BaseException:
            shutil.rmtree(draft, ignore_errors=True)
            raise
        if is_inside:
            draft.rename(self.folder)
        else:
            self.folder.symlink_to(draft)
            say(f"Postgres's user cannot enter {self.data_dir}, so the database is in {draft}, linked from there.")

    def _run(self, *command: str | Path, script: str = "") -> None:
        done = subprocess.run(command, input=script, capture_output=True, text=True, **self._account.process_options)
        if done.returncode:
            raise OperatorError(f"The database could not be created: {' '.join(done.stderr.split())}")

    def _start(self) -> None:
        deadline, attempts = time.monotonic() + START_SECONDS, 0
        while not self._is_ready():
            must_launch = not (self._process and self._process.poll() is None) and not self._is_listening()
            if (must_launch and attempts == START_ATTEMPTS) or time.monotonic() > deadline:
                cause = self.log.read_text(errors="replace").strip().rpartition("\n")[2].strip()
                raise OperatorError(f"Postgres did not start: {cause} (more in {self.log})")
            if must_launch:
                # The children of a killed server hold its memory for a moment, and a new one refuses until they go.
                time.sleep(0.1 * attempts)
                attempts += 1
                self._launch()
            time.sleep(0.01)

    def _launch(self) -> None:
        if self.socket_dir != self.folder:
            self._claim_socket_dir()
        settings = SETTINGS | ({} if self.durable else NOT_DURABLE)
        settings["unix_socket_directories"] = f'"{self.socket_dir.resolve()}"'
        options = [f"--{name}={value}" for name, value in settings.items()]
        is_long = self.log.exists() and self.log.stat().st_size > MAX_LOG_BYTES
        with self.log.open("wb" if is_long else "ab") as log:
            # In a session of its own, Ctrl-C does not reach it before those who still have work to save.
            self._process = subprocess.Popen(
                [self._bin / "postgres", "-D", self.folder.resolve(), *options],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self._account.process_options,
            )

    def _claim_socket_dir(self) -> None:
        with suppress(FileExistsError):
            self.socket_dir.mkdir(0o700)
            self._account.own(self.socket_dir)
        if not self._socket_dir_is_ours():
            raise OperatorError(f"{self.socket_dir} is open to other users. Remove it, or shorten MULTIMIND_DATA_DIR.")

    def _socket_dir_is_ours(self) -> bool:
        status = self.socket_dir.lstat()
        return status.st_uid == self._account.uid and not status.st_mode & 0o077

    def _stop(self) -> None:
        if self._process and self._process.poll() is None:
            self._process.send_signal(signal.SIGINT)  # a fast, clean shutdown
        elif self._is_listening():
            os.kill(int(self._pid_file()[0]), signal.SIGINT)
        else:
            return
        deadline = time.monotonic() + STOP_SECONDS
        while self._pid_file() and time.monotonic() < deadline:
            time.sleep(0.01)
        if self._process:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
        if self.socket_dir != self.folder:
            with suppress(OSError):
                self.socket_dir.rmdir()

    def _is_ready(self) -> bool:
        return self._pid_file()[7:8] == ["ready"] and self._is_listening()

    def _is_listening(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(str(self.socket_dir / SOCKET_NAME)):
                return False
        return self.socket_dir == self.folder or self._socket_dir_is_ours()

    def _pid_file(self) -> list[str]:
        """Postgres's own record: its process id on the first line, and its status on the eighth."""
        try:
            return [line.strip() for line in (self.folder / "postmaster.pid").read_text("latin-1").split("\n")]
        except FileNotFoundError:
            return []


def _unicode_locale() -> str:
    """A locale under which ILIKE and upper() know letters beyond ASCII."""
    current = locale.setlocale(locale.LC_CTYPE)
    for name in ("C.UTF-8", "en_US.UTF-8"):
        with suppress(locale.Error):
            locale.setlocale(locale.LC_CTYPE, name)
            locale.setlocale(locale.LC_CTYPE, current)
            return name
    raise OperatorError("This machine has no UTF-8 locale. Generate C.UTF-8 or en_US.UTF-8.")
