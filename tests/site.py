"""A real site, started through the command line with a private Postgres, for tests of processes and faults."""

import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

MANAGE = Path(__file__).resolve().parents[1] / "manage.py"
INHERITED_SETTINGS = ("DATABASE_URL", "DJANGO_SETTINGS_MODULE", "MULTIMIND_", "OPENAI_")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError, http.client.HTTPException):
            if result := condition():
                return result
        time.sleep(0.05)
    raise AssertionError(f"Still not so after {seconds} seconds")


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def request(port, method, path, *, key=None, body=None, headers=None):
    """The status and text of the answer."""
    headers = {"Content-Type": "application/json", **(headers or {})}
    if key:
        headers["Authorization"] = f"Bearer {key}"
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(method, path, None if body is None else json.dumps(body), headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


class Server:
    """One `serve` command."""

    def __init__(self, site, arguments):
        self.port = free_port()
        self.log = site.folder / f"serve-{self.port}.log"
        command = [sys.executable, MANAGE, "serve", "--port", str(self.port), *arguments]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, env=site.env, stdout=log, stderr=log, start_new_session=True)

    def wait_until_running(self):
        wait_for(lambda: "is running" in self.output() or self.process.poll() is not None, seconds=600)
        assert self.process.poll() is None, self.output()

    def output(self):
        return self.log.read_text()

    def request(self, method, path, **options):
        return request(self.port, method, path, **options)

    def is_healthy(self):
        return self.request("GET", "/healthz")[0] == 200

    def children(self, role=""):
        """The process ids of this server's children: all, or `web`, `worker` or `starter`."""
        listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "ppid=,pid=,args="], text=True)
        rows = (line.split(None, 2) for line in listing.splitlines())
        return [int(pid) for up, pid, args in rows if int(up) == self.process.pid and f".child {role}" in args]

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()


class Site:
    """One data directory, and the commands run on it."""

    def __init__(self, folder, data_dir, variables):
        self.folder, self.data_dir, self.servers = folder, folder / data_dir, []
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(INHERITED_SETTINGS)} | {
            "MULTIMIND_DATA_DIR": str(self.data_dir),
            "MULTIMIND_CACHE_DIR": os.environ.get("MULTIMIND_CACHE_DIR", ""),
            "MULTIMIND_EMBEDDING_MODEL": "provider:test",  # so that nothing is downloaded
            **variables,
        }

    def serve(self, *arguments):
        self.servers.append(server := Server(self, arguments))
        server.wait_until_running()
        return server

    def attempt(self, *arguments, **variables):
        command = [sys.executable, MANAGE, *map(str, arguments)]
        return subprocess.run(command, env=self.env | variables, input="", capture_output=True, text=True, timeout=600)

    def run(self, *arguments):
        done = self.attempt(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def refusal(self, *arguments, **variables):
        """The one line with which a command fails."""
        done = self.attempt(*arguments, **variables)
        assert done.returncode == 1 and len(done.stderr.splitlines()) == 1, done.stderr
        return done.stderr

    def sql(self, statement):
        return self.run("psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", statement)

    def person(self, name):
        """Adds a person, and returns their API key."""
        return self.run("createuser", name, "--api-key").split()[-1]

    def postgres_pid(self):
        file = self.data_dir / "postgres" / "postmaster.pid"
        return int(file.read_text().split()[0]) if file.exists() else None


@contextmanager
def new_site(data_dir="data", **variables):
    # Not pytest's tmp_path, which the user that runs Postgres for root cannot enter.
    folder = Path(tempfile.mkdtemp(prefix="multimind-site-"))
    folder.chmod(0o711)
    site = Site(folder, data_dir, variables)
    try:
        yield site
    finally:
        for server in site.servers:
            server.stop()
        if site.postgres_pid():
            site.attempt("psql", "--version")  # the last command out stops a Postgres that a killed server left
        shutil.rmtree(folder)
