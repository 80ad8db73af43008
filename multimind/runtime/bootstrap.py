"""Installs a checkout's dependencies into `.venv`. `./run` calls it with a bare Python, so it imports nothing of ours.

Its arguments are the groups to install: `main`, or extras of pyproject.toml.
"""

import fcntl
import shutil
import subprocess
import sys
import tomllib
from collections import deque
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
# How pip's and uv's lines begin at each stage.
MILESTONES = {
    ("Collecting ", "Resolved "): "Downloading...",
    ("Installing collected packages: ", "Prepared "): "Unpacking...",
}
LINES_SHOWN_ON_FAILURE = 40


def install(groups: list[str]) -> None:
    wanted = (ROOT / "pyproject.toml").read_bytes() + (ROOT / "constraints.txt").read_bytes()
    stamps = [VENV / f"installed-{group}" for group in {"main", *groups}]
    if PYTHON.exists() and all(stamp.exists() and stamp.read_bytes() == wanted for stamp in stamps):
        return

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [name for group in groups for name in project["optional-dependencies"].get(group, [])]
    print(f"Installing Python packages into {VENV}. This can take a few minutes.", flush=True)
    if not PYTHON.exists():
        _run(sys.executable, "-m", "venv", "--clear", "--without-pip", VENV)
    _run(*_installer(), "--constraint", "constraints.txt", *project["dependencies"], *extras)
    for stamp in stamps:
        stamp.write_bytes(wanted)
    print("The packages are installed.", flush=True)


def _installer() -> list[str | Path]:
    if uv := shutil.which("uv"):
        return [uv, "pip", "install", "--compile-bytecode", "--python", PYTHON]
    has_pip = (VENV / "bin" / "pip3").exists()
    if not has_pip and subprocess.run([PYTHON, "-m", "ensurepip"], stdout=subprocess.DEVNULL).returncode:
        sys.exit("This Python has no pip. Install uv, or on Debian and Ubuntu the package python3-venv.")
    return [PYTHON, "-m", "pip", "install", "--disable-pip-version-check"]


def _run(*command: str | Path) -> None:
    """Runs an installer, and shows only its milestones. If it fails, the end of its output is shown too."""
    unseen = dict(MILESTONES)
    last_lines: deque[str] = deque(maxlen=LINES_SHOWN_ON_FAILURE)
    with subprocess.Popen(
        command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    ) as process:
        for line in process.stdout or ():
            last_lines.append(line)
            for start in [start for start in unseen if line.startswith(start)]:
                print(f"  {unseen.pop(start)}", flush=True)
    if process.returncode:
        sys.exit(
            f"{''.join(last_lines)}The packages could not be installed. Mend the error above, then run this again."
        )


if __name__ == "__main__":
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        install(sys.argv[1:])
