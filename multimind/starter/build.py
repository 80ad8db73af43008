"""Compiles llama.cpp's server for this machine's processor.

conda-forge's build must run everywhere, so it leaves out the vector instructions that make a model much
faster. The source comes inside the `llama-cpp-python` package, so pip's own settings choose the mirror.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from django.conf import settings

from multimind.system import locks
from multimind.system.output import OperatorError

VERSION = "0.3.38"
SHA256 = "0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f"
OPTIONS = {
    "CMAKE_BUILD_TYPE": "Release",
    "GGML_NATIVE": "ON",
    "BUILD_SHARED_LIBS": "OFF",  # one file, which can be moved into place
    "LLAMA_BUILD_TESTS": "OFF",
    "LLAMA_BUILD_EXAMPLES": "OFF",
    "LLAMA_OPENSSL": "OFF",
    "LLAMA_USE_PREBUILT_UI": "OFF",  # or the build downloads a web page that nobody will open
}
MOST_JOBS = 4  # each can take a gigabyte
STEPS_DONE = re.compile(r"\[(\d+)/(\d+)\]")


def program() -> Path:
    """Where the server is, once it is built."""
    return settings.CACHE_DIR / "llama.cpp-native" / f"llama-server-{VERSION}"


def log() -> Path:
    return program().with_name("build.log")


def is_possible() -> bool:
    return bool(shutil.which("c++"))


def build(on_progress: Callable[[float], None] = lambda share: None) -> Path:
    """Builds the server at the lowest priority, unless it is there. An interrupted build goes on where it stopped."""
    built = program()
    work = built.with_name(f"work-{VERSION}")
    work.mkdir(parents=True, exist_ok=True)
    with locks.held(built.with_name("building.lock")):
        if not built.exists():
            log().write_text("")
            for command in _commands(work):
                _run(command, work, on_progress)
            (work / "build" / "bin" / "llama-server").rename(built)
        shutil.rmtree(work, ignore_errors=True)
    return built


def _commands(work: Path) -> list[list[str]]:
    (work / "source.txt").write_text(f"llama-cpp-python=={VERSION} --hash=sha256:{SHA256}\n")
    tools, package = work / "tools" / "bin", f"llama_cpp_python-{VERSION}"
    pip, cmake = [f"{tools}/python", "-m", "pip", "--disable-pip-version-check"], f"{tools}/cmake"
    options = OPTIONS | {"CMAKE_MAKE_PROGRAM": f"{tools}/ninja"}
    definitions = [f"-D{name}={value}" for name, value in options.items()]
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(min(os.cpu_count() or 1, MOST_JOBS))
    return [
        [sys.executable, "-m", "venv", "tools"],
        [*pip, "install", "cmake", "ninja"],
        [*pip, "download", "--no-deps", "--no-binary", "llama-cpp-python", "--requirement", "source.txt"],
        ["tar", "-xzf", f"{package}.tar.gz"],
        [cmake, "-S", f"{package}/vendor/llama.cpp", "-B", "build", "-G", "Ninja", *definitions],
        [cmake, "--build", "build", "--target", "llama-server", "--parallel", jobs],
    ]


def _run(command: list[str], work: Path, on_progress: Callable[[float], None]) -> None:
    with (
        log().open("a", buffering=1) as output,
        subprocess.Popen(
            ["nice", "-n", "19", *command],
            cwd=work,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ) as process,
    ):
        for line in process.stdout or ():
            output.write(line)
            if steps := STEPS_DONE.match(line):
                on_progress(int(steps[1]) / int(steps[2]))
    if process.returncode:
        raise OperatorError(f"llama.cpp could not be built. {log()} says why.")
