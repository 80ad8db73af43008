"""The child of `serve` that fetches the starter model and keeps llama.cpp's server running with it."""

import logging
import shutil
import signal
import threading
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings

from multimind import starter
from multimind.starter import build, files
from multimind.starter.files import Report, SetupStep, Slow
from multimind.starter.process import LlamaServer
from multimind.starter.weights import StarterWeights, fetch
from multimind.system import conda, locks
from multimind.system.output import OperatorError

logger = logging.getLogger(__name__)

POLL_SECONDS = 1.0


def run() -> None:
    data_dir = settings.DATA_DIR
    if files.is_running(data_dir):  # under another part of this site
        return files.wanted(data_dir).unlink(missing_ok=True)
    files.clear(data_dir)
    with locks.held(files.lock(data_dir)):
        _report(SetupStep.LOAD)
        files.wanted(data_dir).unlink(missing_ok=True)
        try:
            program, weights = _program(), fetch(_report)
            if program == _generic_program():
                _serve_while_building(weights)
                program = build.program(settings.CACHE_DIR)
            _serve(program, weights)
        except OperatorError as error:
            logger.error(str(error))
        finally:
            last = files.read(data_dir) or Report(SetupStep.LOAD)
            files.write(data_dir, replace(last, failed=True, written_at=time.time()))


def _report(step: SetupStep, progress: float | None = None, **details: Any) -> None:
    files.write(settings.DATA_DIR, Report(step, progress, **details))


def _generic_program() -> Path:
    return starter.llama_prefix() / "bin" / "llama-server"


def _program() -> Path:
    """The llama.cpp server to run: the operator's, the one built here, or conda-forge's.

    Without any, it waits for a build.
    """
    if on_path := shutil.which("llama-server"):
        return Path(on_path)
    if (built := build.program(settings.CACHE_DIR)).exists():
        return built
    try:
        _report(SetupStep.PROGRAM)
        conda.install(starter.llama_prefix(), "llama.cpp=*=cpu*")
        return _generic_program()
    except OperatorError:
        if not build.is_possible():
            raise
    _report(SetupStep.BUILD)
    return build.build(settings.CACHE_DIR, lambda share: _report(SetupStep.BUILD, share))


def _serve(program: Path, weights: StarterWeights) -> None:
    _report(SetupStep.LOAD)
    with LlamaServer(program, weights) as server:
        try:
            server.wait_until_loaded()
            _report_ready(server)
            server.keep_running()
        finally:
            # It was built for another processor, from which the cache has moved. The next start builds it anew.
            if server.process.returncode == -signal.SIGILL and program == build.program(settings.CACHE_DIR):
                program.unlink()


def _serve_while_building(weights: StarterWeights) -> None:
    """Runs conda-forge's build. It returns only once a faster one is built and no reply is running."""
    _report(SetupStep.LOAD)
    with LlamaServer(_generic_program(), weights) as server:
        server.wait_until_loaded()
        if not build.is_possible():
            _report_ready(server, Slow.NO_COMPILER)
            server.keep_running()
        _report_ready(server, Slow.BUILDING)
        builder = threading.Thread(target=_build, name="build", daemon=True)
        builder.start()
        while builder.is_alive():
            server.keep_running(POLL_SECONDS)
        if not build.program(settings.CACHE_DIR).exists():
            _report_ready(server, Slow.FAILED)
            server.keep_running()
        while not server.is_idle():
            server.keep_running(POLL_SECONDS)
        _report(SetupStep.LOAD)


def _build() -> None:
    try:
        build.build(settings.CACHE_DIR)
    except (OperatorError, OSError) as error:
        logger.error(str(error))


def _report_ready(server: LlamaServer, slow: str = "") -> None:
    if slow:
        logger.warning(str(starter.SLOWNESS[slow]))
    details: dict[str, Any] = {"base_url": server.base_url, "api_key": server.key, "model": server.model}
    _report(SetupStep.READY, **details, supports_tools=server.weights.supports_tools, slow=slow)
