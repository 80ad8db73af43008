"""The ledger's mirror in the data directory, which outlives the database that a restore replaces."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from uuid import UUID

from django.conf import settings

from multimind.accounts.models import User
from multimind.privacy.models import Erasure, Level
from multimind.privacy.scopes import Scope

_FIELDS = ("id", "created_at", "person_id", "level", "agent_id", "items")


def _path() -> Path:
    return settings.DATA_DIR / "erasures.jsonl"


def append(erasures: Iterable[Erasure]) -> None:
    _path().parent.mkdir(parents=True, exist_ok=True)
    with _path().open("ab", buffering=0) as file:
        for erasure in erasures:
            # Starting with a newline keeps this line apart from one that a crash cut short.
            file.write(b"\n" + json.dumps({name: getattr(erasure, name) for name in _FIELDS}, default=str).encode())
        os.fsync(file.fileno())


def read() -> list[Erasure]:
    """The file's erasures, once each, oldest first."""
    erasures = {}
    for line in _path().read_bytes().splitlines() if _path().exists() else []:
        with suppress(json.JSONDecodeError):
            fields = json.loads(line)
            fields |= {"id": UUID(fields["id"]), "created_at": datetime.fromisoformat(fields["created_at"])}
            erasures[fields["id"]] = Erasure(**fields)
    return sorted(erasures.values(), key=lambda erasure: erasure.created_at)


def mirror() -> None:
    """Adds what the table has and the file lacks: erasures made on another machine, or just before a crash."""
    known = {erasure.id for erasure in read()}
    append(erasure for erasure in Erasure.objects.defer("receipt").iterator() if erasure.id not in known)


def scope_of(erasure: Erasure) -> Scope | None:
    """What a line of the ledger covers, or None when the person is not in this database."""
    user = User.objects.filter(pk=erasure.person_id).first()
    items = {kind: [UUID(id) for id in ids] for kind, ids in erasure.items.items()}
    agent_id = UUID(str(erasure.agent_id)) if erasure.agent_id else None
    return user and Scope(user, Level(erasure.level), agent_id, items)
