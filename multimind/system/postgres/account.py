"""The system user that runs Postgres: whoever runs the site, or an unprivileged stand-in for root."""

import os
import pwd
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from multimind.system.output import OperatorError

STAND_INS = ("multimind", "postgres", "nobody")


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int

    @classmethod
    def for_cluster(cls, cluster: Path) -> "Account":
        if os.geteuid() != 0:
            return cls(os.geteuid(), os.getegid())
        if cluster.exists() and (owner := cluster.stat()).st_uid != 0:
            return cls(owner.st_uid, owner.st_gid)
        for name in STAND_INS:
            with suppress(KeyError):
                user = pwd.getpwnam(name)
                return cls(user.pw_uid, user.pw_gid)
        raise OperatorError("Postgres will not run as root. Add a user named multimind, or set DATABASE_URL.")

    @property
    def process_options(self) -> dict[str, Any]:
        """What `subprocess` needs to run a program as this user, free of the caller's secrets and PG* variables."""
        options: dict[str, Any] = {"cwd": "/", "env": {"PATH": os.defpath, "LC_ALL": "C"}}
        if self.uid != os.geteuid():
            options |= {"user": self.uid, "group": self.gid, "extra_groups": []}
        return options

    def can_reach(self, path: Path) -> bool:
        """Whether this user can enter the directory, or, if it is yet to be made, its nearest ancestor."""
        nearest = next(folder for folder in (path, *path.parents) if folder.exists())
        return subprocess.run(["test", "-x", nearest], **self.process_options).returncode == 0

    def own(self, path: Path) -> None:
        os.chown(path, self.uid, self.gid, follow_symlinks=False)


def make_passable(folder: Path) -> None:
    """Creates what is missing of a path so that any user can pass through, whatever the umask."""
    for step in (*reversed(folder.parents), folder):
        if not step.exists():
            step.mkdir(exist_ok=True)
            step.chmod(0o755)
