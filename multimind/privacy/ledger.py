"""The ledger's mirror in the data directory, which outlives the database that a restore replaces."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any
from uuid import UUID

from django.conf import settings

from multimind.accounts.models import User
from multimind.privacy.models import Cause, DeletionRequest, Erasure, Level
from multimind.privacy.scopes import Scope

_FIELDS = ("id", "created_at", "person_id", "level", "cause", "agent_id", "items")

ERASURES = "erasures.jsonl"
CANCELLATIONS = "cancelled-deletions.jsonl"


def _write(name: str, entries: Iterable[Any]) -> None:
    settings.DATA_DIR.mkdir(parents=True, exist_ok=True)
    with (settings.DATA_DIR / name).open("ab", buffering=0) as file:
        for entry in entries:
            # Starting with a newline keeps this line apart from one that a crash cut short.
            file.write(b"\n" + json.dumps(entry, default=str).encode())
        os.fsync(file.fileno())


def _entries(name: str) -> Iterator[Any]:
    path = settings.DATA_DIR / name
    for line in path.read_bytes().splitlines() if path.exists() else []:
        with suppress(ValueError):
            yield json.loads(line)


def append(erasures: Iterable[Erasure]) -> None:
    _write(ERASURES, ({name: getattr(erasure, name) for name in _FIELDS} for erasure in erasures))


def append_cancellations(request_ids: Iterable[UUID]) -> None:
    """Records cancelled requests, so that restoring a backup that holds one does not cost the person their account."""
    _write(CANCELLATIONS, request_ids)


def cancellations() -> set[UUID]:
    return set(map(UUID, _entries(CANCELLATIONS)))


def read() -> list[Erasure]:
    """The file's erasures, once each, oldest first."""
    erasures = {}
    for fields in _entries(ERASURES):
        fields |= {"id": UUID(fields["id"]), "created_at": datetime.fromisoformat(fields["created_at"])}
        erasures[fields["id"]] = Erasure(**fields)
    return sorted(erasures.values(), key=lambda erasure: erasure.created_at)


def mirror() -> None:
    """Adds what the table has and the file lacks: erasures made on another machine, or just before a crash."""
    known = {erasure.id for erasure in read()}
    append(erasure for erasure in Erasure.objects.defer("receipt").iterator() if erasure.id not in known)
    cancelled = DeletionRequest.objects.filter(status=DeletionRequest.Status.CANCELLED)
    append_cancellations(set(cancelled.values_list("id", flat=True)) - cancellations())


def scope_of(erasure: Erasure) -> Scope | None:
    """What a line of the ledger covers, or None when the person is not in this database."""
    user = User.objects.filter(pk=erasure.person_id).first()
    items = {kind: [UUID(id) for id in ids] for kind, ids in erasure.items.items()}
    agent_id = UUID(str(erasure.agent_id)) if erasure.agent_id else None
    return Scope(user, Level(erasure.level), agent_id, items, Cause(erasure.cause or Cause.REQUEST)) if user else None
