from django.core.exceptions import ValidationError

from chat.imports.models import Addition
from chat.imports.readers.values import text
from chat.imports.records import ExportRow
from chat.imports.tally import Tally
from chat.models import Membership
from multimind.accounts.models import User
from multimind.accounts.people import preferences_update

_SETTINGS = ("language", "timezone", "memory_enabled", "keep_days", "quiet_from", "quiet_until")


def settings_restore(tally: Tally, row: ExportRow) -> None:
    """Fills in the settings that are still at their defaults. In the account that made the export, those are chosen."""
    user, untouched = User.objects.get(pk=tally.run.user_id), User()
    if text(row.fields.get("id")) == str(user.pk):
        return
    for name in _SETTINGS:
        value, default = row.fields.get(name), getattr(untouched, name)
        if not isinstance(value, str | int) or getattr(user, name) != default:
            continue
        if name == "keep_days" and _has_other_conversations(tally):
            continue  # it would erase conversations that it was never chosen for
        try:
            preferences_update(user=user, **{name: value if isinstance(value, bool) else text(str(value))})
        except (ValidationError, TypeError):
            setattr(user, name, default)
        tally.created["settings"] += getattr(user, name) != default


def _has_other_conversations(tally: Tally) -> bool:
    imported = tally.run.additions.filter(kind=Addition.Kind.CONVERSATION).values("object_id")
    return Membership.objects.filter(user=tally.run.user).exclude(conversation__in=imported).exists()
