"""The console's front page: what needs attention, and a few counts."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from multimind.accounts.models import User
from multimind.console import queue
from multimind.console.chart import Chart, daily_chart
from multimind.console.reports import Row, usage_report
from multimind.llm import targets
from multimind.llm.errors import ModelError
from multimind.llm.models import Provider
from multimind.privacy.models import DeletionRequest

CHART_DAYS = 14
LONG_WAIT = timedelta(minutes=15)


@dataclass(frozen=True)
class Concern:
    text: str
    remedy: str
    url: str


@dataclass(frozen=True)
class Overview:
    concerns: list[Concern]
    default: targets.Target | None
    people: int
    today: Row
    jobs: queue.Health
    chart: Chart


def overview() -> Overview:
    default: targets.Target | None = None
    concerns = []
    try:
        default = targets.choose(None)
    except ModelError as error:
        concerns.append(_about_models(str(error)))
    if default and default.is_starter:
        concerns.append(_about_models(_("A small starter model is answering. A larger one does far better.")))
    jobs, days = queue.health(), usage_report(CHART_DAYS).days
    return Overview(
        concerns=[*concerns, *_about_jobs(jobs), *_about_deletions()],
        default=default,
        people=User.objects.filter(is_active=True).count(),
        today=days[-1],
        jobs=jobs,
        chart=daily_chart(days),
    )


def _about_models(text: str) -> Concern:
    if Provider.objects.exists():
        return Concern(text, _("Check the providers"), reverse("admin:llm_provider_changelist"))
    return Concern(text, _("Connect a provider"), reverse("admin:llm_provider_add"))


def _about_jobs(jobs: queue.Health) -> Iterator[Concern]:
    remedy, url = _("See the jobs"), reverse("admin:jobs")
    if not jobs.workers:
        yield Concern(_("No worker is running, so memories, imports and deletions are waiting."), remedy, url)
    elif jobs.waiting_since and timezone.now() - jobs.waiting_since > LONG_WAIT:
        yield Concern(_("Jobs are falling behind. Another worker would help."), remedy, url)
    if jobs.failed:
        text = ngettext("%(count)d job has failed.", "%(count)d jobs have failed.", jobs.failed)
        yield Concern(text % {"count": jobs.failed}, remedy, url)


def _about_deletions() -> Iterator[Concern]:
    if count := DeletionRequest.objects.open().count():
        text = ngettext(
            "%(count)d deletion request is not done yet.", "%(count)d deletion requests are not done yet.", count
        )
        yield Concern(
            text % {"count": count}, _("See the requests"), reverse("admin:privacy_deletionrequest_changelist")
        )
