"""The record of what administrators did. It is Django's `LogEntry`, which the API writes to as well."""

import json

from django.contrib import admin
from django.contrib.admin.models import CHANGE, LogEntry
from django.db.models import Model
from django.utils import translation
from django.utils.html import format_html
from django.utils.text import capfirst
from django.utils.translation import gettext, gettext_noop
from django.utils.translation import gettext_lazy as _

from multimind.accounts.models import SitePolicy, User
from multimind.privacy.models import DeletionRequest
from multimind.privacy.upkeep.models import Schedule
from multimind.web.console import ReadOnlyAdmin

# Fields that the pages call something other than the model does.
OWN_LABELS = {
    "api_key": gettext_noop("Key"),
    "is_staff": gettext_noop("Administrator"),
    "sealed_secret": gettext_noop("Client secret"),
}


def record_deed(*, user: User, deed: str, count: int) -> None:
    """Notes something that was done to no one row. `deed` is untranslated, so each reader gets their language."""
    LogEntry.objects.create(user=user, action_flag=CHANGE, object_repr=f"× {count}", change_message=deed)


def subject(entry: LogEntry) -> str:
    """What the entry is about, in the reader's language."""
    model = _model(entry)
    if model and model in (SitePolicy, Schedule):
        return str(model())
    if model is DeletionRequest:
        scope, space, number = entry.object_repr.rpartition(" ")
        return gettext(scope) + space + number
    return entry.object_repr


def details(entry: LogEntry) -> str:
    """What was done, in the reader's language."""
    if not entry.change_message.startswith("["):
        return entry.change_message and gettext(entry.change_message)
    deeds = json.loads(entry.change_message)
    for deed in deeds:
        if changed := deed.get("changed"):
            changed["fields"] = [_label(_model(entry), name) for name in changed["fields"]]
    return LogEntry(change_message=json.dumps(deeds)).get_change_message()


def _model(entry: LogEntry) -> type[Model] | None:
    return entry.content_type.model_class() if entry.content_type else None


def _label(model: type[Model] | None, name: str) -> str:
    """The untranslated label of a changed field. The API logs a field's name, and a page its capitalised label."""
    with translation.override(None):
        for field in model._meta.fields if model else ():
            if name in (field.name, capfirst(field.verbose_name)):
                return OWN_LABELS.get(field.name, str(field.verbose_name))
    return OWN_LABELS.get(name, name)


class AuditAdmin(ReadOnlyAdmin):
    title = _("Audit log")
    list_display = ["action_time", "administrator", "subject", "what"]
    list_filter = ["action_flag", "action_time", ("user", admin.RelatedOnlyFieldListFilter)]
    list_select_related = ["user", "content_type"]
    search_fields = ["object_repr", "user__username"]

    @admin.display(description=_("administrator"), ordering="user__username")
    def administrator(self, entry: LogEntry) -> str:
        return entry.user.get_username()

    @admin.display(description=_("subject"))
    def subject(self, entry: LogEntry) -> str:
        kind = entry.content_type.name if entry.content_type else ""
        return format_html('{}<div class="quiet">{}</div>', subject(entry) or gettext("(erased)"), kind)

    @admin.display(description=_("details"))
    def what(self, entry: LogEntry) -> str:
        return details(entry) or entry.get_action_flag_display()
