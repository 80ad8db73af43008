"""The files through which web processes and workers ask for the starter model, and hear how it is doing."""

import json
import os
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path

from django.conf import settings

from multimind.system import locks


class SetupStep(StrEnum):
    PROGRAM = "program"
    BUILD = "build"
    DOWNLOAD = "download"
    CONVERT = "convert"
    LOAD = "load"
    READY = "ready"


class Slow(StrEnum):
    """Why conda-forge's build of llama.cpp is running, and not one made for this processor."""

    BUILDING = "building"
    NO_COMPILER = "no compiler"
    FAILED = "failed"


@dataclass(frozen=True)
class Report:
    step: str
    progress: float | None = None
    failed: bool = False
    base_url: str = ""
    api_key: str = ""
    model: str = ""
    supports_tools: bool = False
    slow: str = ""
    written_at: float = field(default_factory=time.time)


def _folder() -> Path:
    """The files' folder. It is closed to other users, because the report holds the server's key."""
    path = settings.DATA_DIR / "starter"
    path.mkdir(0o700, parents=True, exist_ok=True)
    return path


def wanted() -> Path:
    return settings.DATA_DIR / "starter" / "wanted"


def seconds_wanted() -> float | None:
    """How long a request to start has gone unanswered, if there is one."""
    with suppress(FileNotFoundError):
        return time.time() - wanted().stat().st_mtime
    return None


def lock() -> Path:
    return _folder() / "running.lock"


def is_running() -> bool:
    with locks.held(lock(), shared=True, wait=False) as is_free:
        return not is_free


def read() -> Report | None:
    with suppress(FileNotFoundError, ValueError, TypeError):
        return Report(**json.loads((_folder() / "report.json").read_text()))
    return None


def write(report: Report) -> None:
    draft = _folder() / f"report.{os.getpid()}"
    draft.write_text(json.dumps(asdict(report)))
    draft.replace(draft.with_suffix(".json"))


def clear() -> None:
    (_folder() / "report.json").unlink(missing_ok=True)
