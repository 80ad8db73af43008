"""The console's pages that are about no one model."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from multimind.accounts.http import SignedInRequest
from multimind.console import queue
from multimind.console.reports import daily_chart, monthly_costs, usage_report
from multimind.web.console import console_page

PERIODS = {"7": 7, "30": 30, "90": 90}
FAILED_JOBS_SHOWN = 100


def usage_page(request: HttpRequest) -> HttpResponse:
    days = PERIODS.get(request.GET.get("days", ""), 30)
    report = usage_report(days)
    values = {"report": report, "chart": daily_chart(report.days), "months": monthly_costs()}
    return console_page(request, "admin/usage.html", title=_("Usage"), days=days, periods=PERIODS, **values)


def jobs_page(request: HttpRequest) -> HttpResponse:
    failed = queue.failed_jobs()[:FAILED_JOBS_SHOWN]
    return console_page(request, "admin/jobs.html", title=_("Jobs"), health=queue.health(), failed=failed)


@require_POST
def jobs_retry(request: SignedInRequest) -> HttpResponse:
    count = queue.jobs_retry(user=request.user, ids=_chosen_jobs(request))
    text = ngettext("%(count)d job will run again.", "%(count)d jobs will run again.", count)
    messages.success(request, text % {"count": count})
    return redirect("admin:jobs")


@require_POST
def jobs_discard(request: SignedInRequest) -> HttpResponse:
    count = queue.jobs_discard(user=request.user, ids=_chosen_jobs(request))
    text = ngettext("%(count)d job was discarded.", "%(count)d jobs were discarded.", count)
    messages.success(request, text % {"count": count})
    return redirect("admin:jobs")


def _chosen_jobs(request: HttpRequest) -> list[int] | None:
    try:
        return [int(id) for id in request.POST.getlist("job")] or None
    except ValueError:
        raise BadRequest from None
