"""The data directory, and the secret key kept in it."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from multimind.system.output import OperatorError

SECRET_KEY_FILE = "secret-key"


def make(folder: Path) -> None:
    """Creates the directory, closed to other users. One that exists keeps the permissions that it has."""
    with suppress(OSError):
        folder.mkdir(0o700, parents=True)
        if os.geteuid() == 0:
            folder.chmod(0o711)  # the user that runs Postgres must pass through
    if not os.access(folder, os.W_OK | os.X_OK):
        raise OperatorError(f"This user cannot write to {folder}. Set MULTIMIND_DATA_DIR to a directory where it can.")


def read_or_invent_secret_key(folder: Path) -> str:
    """The stored key, or a new one that lasts only if `keep_secret_key` follows."""
    with suppress(OSError):
        return (folder / SECRET_KEY_FILE).read_text().strip()
    return secrets.token_urlsafe(48)


def keep_secret_key(folder: Path, key: str) -> str:
    """Stores the key unless one is stored already, and returns the stored one."""
    file = folder / SECRET_KEY_FILE
    if not file.exists():
        # Linking a finished file lets one of two racing commands win, and never shows half a key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            print(key, file=draft, flush=True)
            os.fsync(draft.fileno())
            file.hardlink_to(draft.name)
    return file.read_text().strip()
