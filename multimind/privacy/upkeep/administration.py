"""What administrators do about scrubs and backups, from the console and the API alike."""

from typing import Any

from django.db import transaction
from django.utils.translation import gettext_noop

from multimind.accounts.administration import audit
from multimind.accounts.models import User
from multimind.privacy.upkeep.models import Schedule
from multimind.privacy.upkeep.tasks import R, run_queue


@transaction.atomic
def run_start(*, by: User, model: type[R]) -> R:
    run = run_queue(model)
    audit(by, run, gettext_noop("Started it."))
    return run


@transaction.atomic
def schedule_update(*, by: User, **changes: Any) -> Schedule:
    schedule = Schedule.current()
    changed = [name for name, value in changes.items() if getattr(schedule, name) != value]
    for name in changed:
        setattr(schedule, name, changes[name])
    schedule.full_clean()
    schedule.save()
    if changed:
        audit(by, schedule, [{"changed": {"fields": changed}}])
    return schedule
