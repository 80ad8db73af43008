"""The record of what administrators did. It is Django's `LogEntry`, which the API writes to as well."""

from django.contrib import admin
from django.contrib.admin.models import CHANGE, LogEntry
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from multimind.accounts.models import User
from multimind.console.listing import Listing


def record_deed(*, user: User, deed: str, count: int) -> None:
    """Notes something that was done to no one row. `deed` is untranslated, so each reader gets their language."""
    LogEntry.objects.create(user=user, action_flag=CHANGE, object_repr=f"× {count}", change_message=deed)


def details(entry: LogEntry) -> str:
    if not entry.change_message:
        return ""
    is_field_list = entry.change_message.startswith("[")
    return entry.get_change_message() if is_field_list else gettext(entry.change_message)


class AuditAdmin(Listing):
    title = _("Audit log")
    list_display = ["action_time", "administrator", "action_flag", "kind", "subject", "what"]
    list_filter = ["action_flag", "action_time", ("user", admin.RelatedOnlyFieldListFilter)]
    list_select_related = ["user", "content_type"]
    search_fields = ["object_repr", "user__username"]

    @admin.display(description=_("administrator"), ordering="user__username")
    def administrator(self, entry: LogEntry) -> str:
        return entry.user.get_username()

    @admin.display(description=_("kind"))
    def kind(self, entry: LogEntry) -> str:
        return entry.content_type.name if entry.content_type else ""

    @admin.display(description=_("subject"))
    def subject(self, entry: LogEntry) -> str:
        return entry.object_repr or gettext("(erased)")

    @admin.display(description=_("details"))
    def what(self, entry: LogEntry) -> str:
        return details(entry)
