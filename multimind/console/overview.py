"""The console's front page: what needs attention, and a few counts."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import F, Q, Sum
from django.urls import reverse
from django.utils import timezone
from django.utils.timesince import timesince
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from multimind import starter
from multimind.accounts.models import User
from multimind.console import queue, upkeep
from multimind.console.reports import daily_chart, usage_report
from multimind.llm import refusals, targets
from multimind.llm.errors import ModelError
from multimind.llm.events import Feature
from multimind.llm.models import ChatModel, Provider
from multimind.outbound.usage import WARNING_SHARE, calls_since, this_month
from multimind.privacy.models import DeletionRequest

CHART_DAYS = 14
LONG_WAIT = timedelta(minutes=15)


@dataclass(frozen=True)
class Concern:
    text: str
    remedy: str
    url: str


def overview() -> dict[str, Any]:
    default: targets.Target | None = None
    with suppress(ModelError):
        default = targets.choose(None)
    days = usage_report(CHART_DAYS).days
    return {
        "concerns": concerns(),
        "default": default,
        "people": User.objects.filter(is_active=True).count(),
        "today": days[-1],
        "jobs": queue.health(),
        "chart": daily_chart(days),
    }


def concerns() -> list[Concern]:
    return [
        *_about_default(),
        *_about_refusals(),
        *_about_budgets(),
        *_about_jobs(queue.health()),
        *_about_deletions(),
        *_about_upkeep(),
    ]


def _about_default() -> Iterator[Concern]:
    try:
        if targets.choose(None).is_starter:
            yield _about_models(_("A small starter model is answering. A larger one does far better."))
    except ModelError as error:
        yield _about_models(error.for_administrator())
    if slowness := starter.slowness():
        yield _about_models(slowness)


def _about_refusals() -> Iterator[Concern]:
    ids = {(provider, name): pk for provider, name, pk in ChatModel.objects.values_list("provider__name", "name", "pk")}
    for refusal in refusals.recent():
        text = _("%(model)s (%(provider)s), %(time)s ago: %(advice)s") % {
            "model": refusal.model,
            "provider": refusal.provider,
            "time": timesince(refusal.last_at, depth=1),
            "advice": refusals.ADVICE[Feature(refusal.capability)],
        }
        if pk := ids.get((refusal.provider, refusal.model)):
            yield Concern(text, _("Check the model"), reverse("admin:llm_chatmodel_change", args=[pk]))
        else:
            yield _about_models(text)


def _about_budgets() -> Iterator[Concern]:
    limited = User.objects.filter(is_active=True).exclude(role__monthly_budget=None)
    outside = ChatModel.objects.offered().filter(Q(provider__is_local=False) | Q(forwarded=True))
    if limited.exists() and (unpriced := outside.filter(input_price=None, output_price=None)):
        text = _("Budgets do not count these models, which have no prices: %(models)s.")
        names = ", ".join(model.name for model in unpriced)
        yield Concern(text % {"models": names}, _("Set their prices"), reverse("admin:llm_chatmodel_changelist"))
    paid = calls_since(this_month()).filter(own_key=False, user__is_active=True, user__role__monthly_budget__gt=0)
    spending = paid.values("user__username", "user__role__monthly_budget").annotate(spent=Sum("cost"))
    if near := spending.filter(spent__gte=WARNING_SHARE * F("user__role__monthly_budget")):
        text = _("These people have spent most or all of this month's budget: %(people)s.")
        names = ", ".join(sorted(row["user__username"] for row in near))
        yield Concern(text % {"people": names}, _("See the usage"), reverse("admin:usage"))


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


def _about_upkeep() -> Iterator[Concern]:
    for text in upkeep.warnings():
        yield Concern(text, _("See scrubs and backups"), reverse("admin:upkeep"))
