"""The console's page on scrubs and backups, and what its overview says about them."""

from collections.abc import Iterator
from datetime import timedelta

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.timesince import timesince
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from multimind.accounts.forms import time_zone_choices
from multimind.accounts.http import SignedInRequest
from multimind.privacy.models import Erasure
from multimind.privacy.upkeep import administration
from multimind.privacy.upkeep.models import DAY, HOUR, Backup, Schedule, Scrub
from multimind.web.console import console_page

SCRUBS_SHOWN = 5
BACKUPS_SHOWN = 30
LONG_WAIT = timedelta(days=2)


class ScheduleForm(forms.ModelForm):
    timezone = forms.ChoiceField(label=gettext_lazy("Time zone"), choices=time_zone_choices)

    class Meta:
        model = Schedule
        fields = ["quiet_hour", "timezone", "backups_enabled", "backup_every_days", "backup_keep_days"]


def page(request: SignedInRequest) -> HttpResponse:
    form = ScheduleForm(request.POST if request.method == "POST" else None, instance=Schedule.current())
    if form.is_valid():
        administration.schedule_update(by=request.user, **form.cleaned_data)
        messages.success(request, _("Settings saved."))
        return redirect("admin:upkeep")
    context = {
        "title": _("Scrubs and backups"),
        "form": form,
        "warnings": list(warnings()),
        "waiting": Erasure.objects.awaiting_scrub().count(),
        "next_quiet": Schedule.current().next_quiet_moment(),
        "last_scrub": Scrub.objects.done().first(),
        "last_backup": Backup.objects.done().first(),
        "scrubs": Scrub.objects.all()[:SCRUBS_SHOWN],
        "backups": Backup.objects.all()[:BACKUPS_SHOWN],
        "is_active": Scrub.objects.active().exists() or Backup.objects.active().exists(),
        "folder": settings.BACKUP_DIR,
    }
    return console_page(request, "admin/upkeep.html", **context)


@require_POST
def scrub_start(request: SignedInRequest) -> HttpResponse:
    administration.run_start(by=request.user, model=Scrub)
    messages.success(request, _("The scrub is under way. It is listed below."))
    return redirect("admin:upkeep")


@require_POST
def backup_start(request: SignedInRequest) -> HttpResponse:
    administration.run_start(by=request.user, model=Backup)
    messages.success(request, _("The backup is under way. It is listed below."))
    return redirect("admin:upkeep")


def warnings() -> Iterator[str]:
    yield from _about_scrubs()
    yield from _about_backups()


def _about_scrubs() -> Iterator[str]:
    last = Scrub.objects.ended().first()
    if last and last.problem:
        yield _("The last scrub failed. %(cause)s") % {"cause": last.explanation}
    elif last and last.remaining:
        yield _("The last scrub could not do every step, and receipts say so.")
    overdue = Erasure.objects.awaiting_scrub().filter(created_at__lt=timezone.now() - LONG_WAIT)
    if since := overdue.order_by("created_at").values_list("created_at", flat=True).first():
        yield _("An erasure has waited %(time)s for a scrub.") % {"time": timesince(since, depth=1)}


def _about_backups() -> Iterator[str]:
    schedule, now, last = Schedule.current(), timezone.now(), Backup.objects.ended().first()
    if last and last.problem:
        yield _("The last backup failed. %(cause)s") % {"cause": last.explanation}
    if schedule.backups_enabled and not Backup.objects.active().exists():
        good = Backup.objects.done().first()
        if not good:
            yield _("Backups are on, but there is none yet.")
        elif now - good.created_at > DAY * (schedule.backup_every_days + 1):
            yield _("The newest backup is %(time)s old.") % {"time": timesince(good.created_at, depth=1)}
    if Backup.objects.filter(expires_at__lt=now - HOUR).exists():
        yield _("A backup is past its day and has not been deleted. Check that the worker can reach the folder.")
