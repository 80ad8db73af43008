"""Writing the database to a pg_dump archive, and checking one."""

import os
import subprocess
import tempfile
from pathlib import Path

from multimind.database import server
from multimind.system.output import OperatorError, first_line

DRAFT_PREFIX = ".backup-"
TELLTALE = b"TABLE public privacy_erasure "


def write(file: Path) -> None:
    """Writes the archive beside its place, reads it back and renames it, so that a failure costs no earlier one."""
    with tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=file.parent) as folder:
        draft = Path(folder, "backup")
        draft.touch(0o600)
        dump = server.start_client("pg_dump", "--format=custom", f"--file={draft}", stderr=subprocess.PIPE)
        errors = dump.communicate()[1]
        if cause := (first_line(errors) or "pg_dump was stopped") if dump.returncode else fault_in(draft):
            raise OperatorError(f"No backup was written: {cause}")
        draft.replace(file)


def fault_in(file: Path) -> str:
    """Why the file is not a whole backup of a site, or nothing if it is. It unpacks every row."""
    program = server.program("pg_restore")
    contents = subprocess.run([program, "--list", file], capture_output=True)
    if contents.returncode or TELLTALE not in contents.stdout:
        return first_line(contents.stderr) or "it holds another database"
    unpacked = subprocess.run([program, f"--file={os.devnull}", file], capture_output=True)
    return (first_line(unpacked.stderr) or "pg_restore was stopped") if unpacked.returncode else ""
