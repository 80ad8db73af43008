"""Installs a checkout's dependencies into `.venv`. `./run` calls it with a bare Python, so it imports nothing of ours.

Its arguments are the groups to install: `main`, or extras of pyproject.toml.
"""

import fcntl
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"


def install(groups: list[str]) -> None:
    wanted = (ROOT / "pyproject.toml").read_bytes() + (ROOT / "constraints.txt").read_bytes()
    stamps = [VENV / f"installed-{group}" for group in {"main", *groups}]
    if PYTHON.exists() and all(stamp.exists() and stamp.read_bytes() == wanted for stamp in stamps):
        return

    print(f"Installing Python packages into {VENV}", flush=True)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [name for group in groups for name in project["optional-dependencies"].get(group, [])]
    if not PYTHON.exists():
        _run(sys.executable, "-m", "venv", "--clear", "--without-pip", VENV)
    _run(*_installer(), "--constraint", "constraints.txt", *project["dependencies"], *extras)
    for stamp in stamps:
        stamp.write_bytes(wanted)


def _installer() -> list[str | Path]:
    if uv := shutil.which("uv"):
        return [uv, "pip", "install", "--compile-bytecode", "--python", PYTHON]
    if not (VENV / "bin" / "pip3").exists() and subprocess.run([PYTHON, "-m", "ensurepip"]).returncode:
        sys.exit("This Python has no pip. Install uv, or on Debian and Ubuntu the package python3-venv.")
    return [PYTHON, "-m", "pip", "install", "--disable-pip-version-check"]


def _run(*command: str | Path) -> None:
    if subprocess.run(command, cwd=ROOT).returncode:
        sys.exit("The packages could not be installed. Mend the error above, then run this again.")


if __name__ == "__main__":
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        install(sys.argv[1:])
