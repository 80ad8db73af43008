"""The account that an import keeps of what it added and what it left out."""

import hashlib
import json
from collections import Counter
from typing import Any
from uuid import UUID

from chat.imports.models import Addition, Import
from chat.imports.records import SkipReason
from multimind.versions.models import Revision


class Tally:
    """What storing one record added and left out. It reaches the import only if the record is stored."""

    def __init__(self, run: Import) -> None:
        self.run, self.user = run, run.user
        self.created: Counter[str] = Counter()
        self.skipped: list[tuple[SkipReason, str, int]] = []
        self.additions: list[Addition] = []
        self.settings: dict[str, Any] = {}
        self.suggestions: dict[str, Any] = {}

    def key(self, *parts: Any) -> UUID:
        digest = hashlib.sha256(json.dumps([self.run.user_id, *parts], default=str).encode())
        return UUID(bytes=digest.digest()[:16], version=4)

    def add(self, kind: Addition.Kind, object_id: UUID, agent_id: UUID | None, **details: Any) -> None:
        self.additions.append(Addition(run=self.run, kind=kind, object_id=object_id, agent_id=agent_id, **details))

    def revised(self, revision: Revision, agent_id: UUID | None, **counts: int) -> None:
        self.add(Addition.Kind.REVISION, revision.pk, agent_id)
        self.created.update(counts)

    def skip(self, reason: SkipReason, name: str = "", count: int = 1) -> None:
        if count:
            self.skipped.append((reason, name, count))

    def enter(self) -> None:
        run = self.run
        Addition.objects.bulk_create(self.additions, batch_size=1000)
        run.created = dict(Counter(run.created) + self.created)
        run.settings |= self.settings
        run.suggestions |= self.suggestions
        for skipped in self.skipped:
            run.skip(*skipped)
