"""A receipt as it reads today: what was recorded at the erasure, and how far it has left the disk and the backups."""

from datetime import datetime
from typing import Any

from django.utils.functional import cached_property

from multimind.privacy.models import Erasure
from multimind.privacy.upkeep.models import Backup, Schedule


class Timeline:
    """Completes any number of receipts from one reading of the schedule and the backups."""

    @cached_property
    def schedule(self) -> Schedule:
        return Schedule.current()

    @cached_property
    def _backups(self) -> list[tuple[Any, Any]]:
        return list(Backup.objects.exclude(expires_at=None).values_list("started_at", "expires_at"))

    def scrub_due_at(self, erasure: Erasure) -> datetime | None:
        return None if erasure.scrubbed_at or erasure.scrub_remaining else self.schedule.next_quiet_moment()

    def backups_until(self, erasure: Erasure) -> datetime | None:
        """When the last of the site's own backups that can hold it goes. None if there is no such backup."""
        return max((expires for started, expires in self._backups if started <= erasure.created_at), default=None)

    def receipt(self, erasure: Erasure) -> dict[str, Any]:
        return erasure.receipt | {
            "scrubbed_at": erasure.scrubbed_at,
            "scrub_due_at": self.scrub_due_at(erasure),
            "scrub_remaining": erasure.scrub_remaining,
            "backups_until": self.backups_until(erasure),
        }
