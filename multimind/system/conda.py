"""Programs from conda-forge, for machines that have a conda tool."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from multimind.system import locks
from multimind.system.output import OperatorError


def tool() -> str | None:
    # An activated shell has these tools as functions, and only a variable says where the program is.
    names = ("micromamba", "mamba", "conda", os.environ.get("MAMBA_EXE"), os.environ.get("CONDA_EXE"))
    return next(filter(None, (shutil.which(name) for name in names if name)), None)


def is_installed(prefix: Path) -> bool:
    return (prefix / ".complete").exists()


def install(prefix: Path, *packages: str) -> None:
    """Makes an environment of these packages at `prefix`, unless it is there."""
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with locks.held(prefix.with_name(f"{prefix.name}.lock")):
        if is_installed(prefix):
            return
        if not (program := tool()):
            raise OperatorError(f"Fetching {packages[0]} needs micromamba, mamba or conda. Install one of them.")
        # An environment cannot be moved into place, so an interrupted one is cleared here.
        shutil.rmtree(prefix, ignore_errors=True)
        command = [program, "create", "--yes", "--prefix", str(prefix), "--override-channels", "-c", "conda-forge"]
        if subprocess.run([*command, *packages], stdin=subprocess.DEVNULL, stdout=sys.stderr, umask=0o022).returncode:
            raise OperatorError(f"{packages[0]} could not be fetched from conda-forge. Check the network.")
        (prefix / ".complete").touch()
