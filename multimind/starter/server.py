"""The child of `serve` that fetches the starter model and keeps llama.cpp's server running with it."""

import http.client
import logging
import os
import secrets
import shutil
import signal
import socket
import subprocess
import threading
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from multimind import starter
from multimind.starter import build, files
from multimind.starter.files import Report, SetupStep, Slow
from multimind.starter.weights import StarterWeights, fetch
from multimind.system import conda, locks
from multimind.system.output import OperatorError

logger = logging.getLogger(__name__)

LOAD_SECONDS = 600
# By the environment, because an older llama-server ignores a variable that it does not know, but refuses a flag.
TUNING = {
    "LLAMA_ARG_CACHE_RAM": "0",  # by default it keeps gigabytes of past prompts
    "LLAMA_ARG_ENDPOINT_METRICS": "1",
    "LLAMA_ARG_ENDPOINT_SLOTS": "0",
    "LLAMA_ARG_REASONING": "off",  # on a CPU, thinking means a minute of silence
    "LLAMA_ARG_UI": "0",
}
IDLE = (b"llamacpp:requests_processing 0", b"llamacpp:requests_deferred 0")

POLL_SECONDS = 1.0


class LlamaServer:
    """Listens on loopback, behind a key, from when it is made until its `with` block ends."""

    def __init__(self, program: Path, weights: StarterWeights) -> None:
        self.program, self.weights = program, weights
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.key, self.model = secrets.token_hex(32), weights.file.stem
        self.base_url = f"http://127.0.0.1:{self.port}/v1"
        options = ["--host", "127.0.0.1", "--port", str(self.port), "--alias", self.model, "--jinja", "--log-disable"]
        options += ["--ctx-size", str(starter.CONTEXT_TOKENS), "--parallel", "1", *weights.sampling]
        # Its output is dropped because its errors quote prompts.
        self.process = subprocess.Popen(
            [program, "--model", weights.file, *options],
            env=TUNING | os.environ | {"LLAMA_API_KEY": self.key},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.process.kill()
        self.process.wait()

    def wait_until_loaded(self) -> None:
        deadline = time.monotonic() + LOAD_SECONDS
        while self._get("/health") is None:
            if time.monotonic() > deadline:
                self.process.kill()
            self.keep_running(0.1)

    def keep_running(self, seconds: float | None = None) -> None:
        """Waits that long, or for ever. Raises `OperatorError` as soon as the server ends."""
        try:
            status = self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            return
        command = f"{self.program} --model {self.weights.file}"
        raise OperatorError(f"llama-server ended with status {status}. To see why: {command}")

    def is_idle(self) -> bool:
        return set(IDLE) <= set((self._get("/metrics") or b"").splitlines())

    def _get(self, path: str) -> bytes | None:
        try:
            with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=5)) as connection:
                connection.request("GET", path, headers={"Authorization": f"Bearer {self.key}"})
                response = connection.getresponse()
                return response.read() if response.status == 200 else None
        except (OSError, http.client.HTTPException):
            return None


def run() -> None:
    if files.is_running():  # under another part of this site
        return files.wanted().unlink(missing_ok=True)
    files.clear()
    with locks.held(files.lock()):
        _report(SetupStep.LOAD)
        files.wanted().unlink(missing_ok=True)
        try:
            program, weights = _program(), fetch(_report)
            _serve(program, weights)
            _serve(build.program(), weights)  # in place of conda-forge's
        except OperatorError as error:
            logger.error(str(error))
        finally:
            last = files.read() or Report(SetupStep.LOAD)
            files.write(replace(last, failed=True, written_at=time.time()))


def _report(step: SetupStep, progress: float | None = None, **details: Any) -> None:
    files.write(Report(step, progress, **details))


def _generic_program() -> Path:
    return starter.llama_prefix() / "bin" / "llama-server"


def _program() -> Path:
    """The llama.cpp server to run: the operator's, the one built here, or conda-forge's.

    Without any, it waits for a build.
    """
    if on_path := shutil.which("llama-server"):
        return Path(on_path)
    if (built := build.program()).exists():
        return built
    try:
        _report(SetupStep.PROGRAM)
        conda.install(starter.llama_prefix(), "llama.cpp=*=cpu*")
        return _generic_program()
    except OperatorError:
        if not build.is_possible():
            raise
    _report(SetupStep.BUILD)
    return build.build(lambda share: _report(SetupStep.BUILD, share))


def _serve(program: Path, weights: StarterWeights) -> None:
    """Runs the server. It returns only if that is conda-forge's, once a faster one is built and no reply is running."""
    _report(SetupStep.LOAD)
    with LlamaServer(program, weights) as server:
        try:
            server.wait_until_loaded()
            if program == _generic_program():
                return _serve_while_building(server)
            _report_ready(server)
            server.keep_running()
        finally:
            # It was built for another processor, from which the cache has moved. The next start builds it anew.
            if server.process.returncode == -signal.SIGILL and program == build.program():
                program.unlink()


def _serve_while_building(server: LlamaServer) -> None:
    if not build.is_possible():
        _report_ready(server, Slow.NO_COMPILER)
        server.keep_running()
    _report_ready(server, Slow.BUILDING)
    builder = threading.Thread(target=_build, name="build", daemon=True)
    builder.start()
    while builder.is_alive():
        server.keep_running(POLL_SECONDS)
    if not build.program().exists():
        _report_ready(server, Slow.FAILED)
        server.keep_running()
    while not server.is_idle():
        server.keep_running(POLL_SECONDS)
    _report(SetupStep.LOAD)


def _build() -> None:
    try:
        build.build()
    except (OperatorError, OSError) as error:
        logger.error(str(error))


def _report_ready(server: LlamaServer, slow: str = "") -> None:
    if slow:
        logger.warning(str(starter.SLOWNESS[slow]))
    details: dict[str, Any] = {"base_url": server.base_url, "api_key": server.key, "model": server.model}
    _report(SetupStep.READY, **details, supports_tools=server.weights.supports_tools, slow=slow)
