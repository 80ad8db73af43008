"""The private Postgres: its programs, the user that runs it, and its cluster."""

import hashlib
import os
from pathlib import Path
from urllib.parse import quote

NAME = "multimind"
PORT = 5432
SOCKET_NAME = f".s.PGSQL.{PORT}"
MAX_SOCKET_PATH_BYTES = 100


def socket_dir_of(data_dir: Path) -> Path:
    """The cluster's own directory, unless its path is too long for a socket or would be read as a list."""
    cluster = data_dir / "postgres"
    if len(os.fsencode(cluster / SOCKET_NAME)) <= MAX_SOCKET_PATH_BYTES and not {",", '"'} & set(str(cluster)):
        return cluster
    # Not TMPDIR: every command must arrive at the same place, whatever its environment.
    return Path("/tmp", f"multimind-{hashlib.sha256(os.fsencode(cluster)).hexdigest()[:16]}")


def url_of(data_dir: Path) -> str:
    return f"postgres://{NAME}@{quote(str(socket_dir_of(data_dir)), safe='')}:{PORT}/{NAME}"
