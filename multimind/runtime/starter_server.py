"""The child of `serve` that fetches the starter model and keeps llama.cpp's server running with it."""

import http.client
import logging
import os
import secrets
import shutil
import socket
import subprocess
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings

from multimind.runtime import conda, locks, starter, starter_files, starter_weights
from multimind.runtime.console import OperatorError
from multimind.runtime.starter_files import Report, Step

logger = logging.getLogger(__name__)

LOAD_SECONDS = 600
# By the environment, because an older llama-server ignores a variable that it does not know, but refuses a flag.
TUNING = {
    "LLAMA_ARG_CACHE_RAM": "0",  # by default it keeps gigabytes of past prompts
    "LLAMA_ARG_ENDPOINT_SLOTS": "0",
    "LLAMA_ARG_REASONING": "off",  # on a CPU, thinking means a minute of silence
    "LLAMA_ARG_UI": "0",
}


def run() -> None:
    data_dir = settings.DATA_DIR
    if starter_files.is_running(data_dir):  # under another part of this site
        return starter_files.wanted(data_dir).unlink(missing_ok=True)
    starter_files.clear(data_dir)
    with locks.held(starter_files.lock(data_dir)):
        _report(Step.LOAD)
        starter_files.wanted(data_dir).unlink(missing_ok=True)
        try:
            _serve(_program(), starter_weights.fetch(_report))
        except OperatorError as error:
            logger.error(str(error))
        finally:
            last = starter_files.read(data_dir) or Report(Step.LOAD)
            starter_files.write(data_dir, replace(last, failed=True, written_at=time.time()))


def _report(step: Step, progress: float | None = None, **details: Any) -> None:
    starter_files.write(settings.DATA_DIR, Report(step, progress, **details))


def _program() -> Path:
    if on_path := shutil.which("llama-server"):
        return Path(on_path)
    prefix = starter.llama_prefix()
    if not conda.is_installed(prefix):
        _report(Step.PROGRAM)
        conda.install(prefix, "llama.cpp=*=cpu*")
    return prefix / "bin" / "llama-server"


def _serve(program: Path, weights: starter_weights.Weights) -> None:
    _report(Step.LOAD)
    port, key, name = _free_port(), secrets.token_hex(32), weights.file.stem
    options = ["--host", "127.0.0.1", "--port", str(port), "--alias", name, "--jinja", "--log-disable"]
    options += ["--ctx-size", str(starter.CONTEXT_TOKENS), "--parallel", "1", *weights.sampling]
    # Its output is dropped because its errors quote prompts.
    server = subprocess.Popen(
        [program, "--model", weights.file, *options],
        env=TUNING | os.environ | {"LLAMA_API_KEY": key},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    deadline = time.monotonic() + LOAD_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        if _is_healthy(port):
            _report(Step.READY, port=port, api_key=key, model=name, supports_tools=weights.supports_tools)
            server.wait()
        time.sleep(0.1)
    server.kill()
    raise OperatorError(f"llama-server ended with status {server.wait()}. To see why: {program} --model {weights.file}")


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _is_healthy(port: int) -> bool:
    try:
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False
