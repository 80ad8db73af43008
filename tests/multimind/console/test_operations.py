"""The front page, jobs, usage and the audit log."""

import re

import pytest
from django.contrib.admin.models import LogEntry
from django.db import connection
from django.test.utils import CaptureQueriesContext
from procrastinate.contrib.django.models import ProcrastinateJob

from multimind.accounts.models import User
from multimind.console.reports import daily_chart, usage_report
from multimind.privacy.models import DeletionRequest
from tests.usage import spend


def statuses():
    return list(ProcrastinateJob.objects.order_by("id").values_list("status", flat=True))


def test_the_front_page_says_what_needs_attention(console, job, ann):
    job("failed")
    DeletionRequest.objects.create(person_id=ann.pk, scope="memory")
    page = console.get("/admin/").text
    for concern in ("Connect a provider", "No worker is running", "1 job has failed", "1 deletion request is not"):
        assert concern in page


def test_a_healthy_site_needs_nothing_until_jobs_fall_behind(console, model, job):
    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO procrastinate_workers (last_heartbeat) VALUES (now())")
    job("todo", later=True)
    assert "Nothing needs your attention" in console.get("/admin/").text
    job("todo")
    assert "falling behind" in console.get("/admin/").text


def test_jobs_are_counted_by_state_and_their_arguments_are_not_shown(console, admin_api, job):
    for status in ("todo", "todo", "failed", "succeeded"):
        job(status)
    job("todo", later=True)
    assert admin_api.get("/api/v1/admin/jobs/health/").json()["tasks"] == [
        {"task": "memory.events.archive", "due": 2, "running": 0, "scheduled": 1, "failed": 1}
    ]
    for response in (console.get("/admin/jobs/"), admin_api.get("/api/v1/admin/jobs/failed/")):
        assert "memory.events.archive" in response.text
        assert "whose-work" not in response.text


def test_one_failed_job_is_retried_or_all_of_them(console, admin_api, job):
    first, *_others = job("failed"), job("failed"), job("failed")
    console.post("/admin/jobs/retry/", {"job": first})
    assert statuses() == ["todo", "failed", "failed"]
    assert admin_api.post("/api/v1/admin/jobs/retry/", {"ids": []}).json() == {"count": 0}
    assert admin_api.post("/api/v1/admin/jobs/retry/", {}).json() == {"count": 2}
    assert statuses() == ["todo"] * 3
    assert "Retried failed jobs." in console.get("/admin/admin/logentry/").text


def test_retrying_a_job_whose_twin_waits_leaves_one(console, job):
    job("failed", once="twin")
    job("todo", once="twin")
    job("failed")
    console.post("/admin/jobs/retry/")
    assert statuses() == ["todo", "todo"]


def test_only_failed_jobs_can_be_discarded(console, job):
    console.post("/admin/jobs/discard/", {"job": [job("failed"), job("todo")]})
    assert statuses() == ["todo"]
    assert console.post("/admin/jobs/discard/", {"job": "x"}).status_code == 400


def test_usage_is_added_up_by_day_person_and_model(console, admin_api, ann, bo, agent):
    spend(ann, agent.pk, "Attic", "small", prompt_tokens=1000, completion_tokens=1)
    spend(ann, None, "Attic", "big", prompt_tokens=500)
    spend(bo, None, "Attic", "big", prompt_tokens=2000)
    report = admin_api.get("/api/v1/admin/usage/?days=2").json()
    assert [day["requests"] for day in report["days"]] == [0, 3]
    assert [(row["username"], row["prompt_tokens"]) for row in report["people"]] == [("bo", 2000), ("ann", 1500)]
    assert [(row["model"], row["prompt_tokens"]) for row in report["models"]] == [("big", 2500), ("small", 1000)]
    assert "3,500 in prompts, 1 in replies" in console.get("/admin/usage/?days=nonsense").text
    assert admin_api.get("/api/v1/admin/usage/?days=0").status_code == 400


def test_bars_are_drawn_to_a_round_scale(ann):
    spend(ann, None, "Attic", "small", prompt_tokens=2000, completion_tokens=1000)
    chart = daily_chart(usage_report(7).days)
    assert [label for _, label in chart.grid] == ["0", "1k", "2k", "3k", "4k"]
    assert (chart.bars[-1].top, chart.bars[-1].prompt_top, chart.bars[0].top) == (25, 50, 100)


def test_the_audit_log_cannot_be_changed(console, job):
    job("failed")
    console.post("/admin/jobs/retry/")
    entry = LogEntry.objects.get()
    for action in ("change", "delete"):
        assert console.post(f"/admin/admin/logentry/{entry.pk}/{action}/", {"post": "yes"}).status_code == 403


@pytest.mark.parametrize("url", ["/admin/", "/admin/usage/", "/admin/jobs/", "/admin/admin/logentry/"])
def test_queries_stay_flat(console, root, job, url):
    def queries_with(names):
        for name in names:
            user = User.objects.create_user(name)
            spend(user, None, name, name)
            LogEntry.objects.log_actions(user.pk, [root], 1)
            job("failed")
        console.get(url)
        with CaptureQueriesContext(connection) as queries:
            assert console.get(url).status_code == 200
        return len(queries)

    assert queries_with("abc") == queries_with("defghijklmnopqrstuvw")


def test_cached_tokens_are_shown_under_usage(console, admin_api, ann):
    spend(ann, None, "Attic", "small", prompt_tokens=2000, cached_tokens=1500)
    report = admin_api.get("/api/v1/admin/usage/").json()
    rows = [report["total"], report["days"][-1], *report["people"], *report["models"]]
    assert [row["cached_tokens"] for row in rows] == [1500] * 4
    assert console.get("/admin/usage/").text.count('1,500 <span class="quiet">(75%)') == 3


def test_the_audit_log_is_in_the_readers_language_whoever_wrote_it(console, admin_api, root, provider, ann):
    admin_api.patch(f"/api/v1/admin/providers/{provider.pk}/", {"is_local": True, "api_key": "another"})
    admin_api.patch(f"/api/v1/admin/people/{ann.pk}/", {"administrator": False, "active": True, "daily_tokens": 5})
    console.post(console.get("/admin/accounts/sitepolicy/").url, {"sign_up": "closed", "grace_days": 7})
    console.post("/admin/privacy/deletionrequest/add/", {"person": ann.pk, "scope": "memory", "confirm": "ann"})
    root.language = "zh-hans"
    root.save()
    table = console.get("/admin/admin/logentry/").text.partition("<tbody>")[2].partition("</tbody>")[0]
    words = re.findall("[A-Za-z_]+", re.sub(r"<[^>]*>|\([0-9a-f]{8}\)", " ", table))
    assert table.count("<tr>") == 4
    assert set(words) <= {"root", "ann", "Attic", "token"}


def test_a_rows_history_is_its_part_of_the_audit_log(console, admin_api, provider):
    admin_api.patch(f"/api/v1/admin/providers/{provider.pk}/", {"is_local": True})
    admin_api.post("/api/v1/admin/invitations/", {})
    history = f"/admin/admin/logentry/?object_id={provider.pk}"
    assert history in console.get(f"/admin/llm/provider/{provider.pk}/change/").text
    assert [entry.object_repr for entry in console.get(history).context["cl"].result_list] == ["Attic"]
