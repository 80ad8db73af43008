"""When scrubs and backups start, and who may say so."""

from datetime import UTC, datetime, timedelta

import pytest
from django.contrib.admin.models import LogEntry
from django.utils import timezone

from multimind.privacy.models import Erasure
from multimind.privacy.upkeep import models, runs
from multimind.privacy.upkeep.models import Backup, Schedule, Scrub
from multimind.privacy.upkeep.tasks import keep_schedule

THREE_IN_SHANGHAI = datetime(2030, 5, 1, 19, 5, tzinfo=UTC)
HOUR = timedelta(hours=1)


@pytest.fixture
def at(monkeypatch, root):
    """Sets the clock, runs the periodic job, and gives the kinds of run that are queued."""
    root.timezone = "Asia/Shanghai"
    root.save()

    def tick(moment):
        for module in (timezone, models):
            monkeypatch.setattr(module, "now", lambda: moment)
        keep_schedule(0)
        return [model for model in (Scrub, Backup) if model.objects.filter(status="queued").exists()]

    return tick


def test_a_scrub_starts_in_the_administrators_quiet_hour_if_an_erasure_waits(at, forget, receipt):
    assert at(THREE_IN_SHANGHAI) == []
    forget()
    assert at(THREE_IN_SHANGHAI + HOUR) == at(THREE_IN_SHANGHAI - HOUR) == []
    assert datetime.fromisoformat(receipt()["scrub_due_at"]) == THREE_IN_SHANGHAI.replace(minute=0)
    assert at(THREE_IN_SHANGHAI) == at(THREE_IN_SHANGHAI) == [Scrub] and Scrub.objects.count() == 1


def test_backups_keep_their_interval_and_make_up_a_missed_hour(at):
    Schedule.objects.create(pk=1, timezone="Asia/Shanghai", backups_enabled=True, backup_every_days=2)
    Backup.objects.create(status="done", started_at=THREE_IN_SHANGHAI)
    assert at(THREE_IN_SHANGHAI + 24 * HOUR) == at(THREE_IN_SHANGHAI + 47 * HOUR) == []
    noon = THREE_IN_SHANGHAI + 57 * HOUR
    assert at(noon) == [Backup]

    Backup.objects.active().update(status="failed", problem="no_space", ended_at=noon)
    assert (at(noon + HOUR / 2), at(noon + HOUR)) == ([], [Backup])


def test_the_quiet_hour_keeps_its_place_when_the_clocks_change(monkeypatch):
    monkeypatch.setattr(models, "now", lambda: datetime(2030, 3, 30, 12, tzinfo=UTC))
    assert Schedule(timezone="Europe/London").next_quiet_moment().astimezone(UTC).hour == 2


def test_a_run_is_called_interrupted_only_once_its_process_is_gone(at):
    with runs.connect() as process:
        assert runs.take_turn(process)
        Scrub.objects.create(status="running")
        at(THREE_IN_SHANGHAI)
        assert Scrub.objects.get().status == "running"
        process.execute("SELECT pg_advisory_unlock_all()")
    at(THREE_IN_SHANGHAI)
    assert Scrub.objects.get().problem == "interrupted"


def test_the_console_saves_the_schedule_starts_runs_and_audits_both(console):
    choices = {"quiet_hour": 5, "timezone": "Europe/Paris", "backup_every_days": 7, "backups_enabled": "on"}
    assert "longer than the days between" in console.post("/admin/upkeep/", choices | {"backup_keep_days": 7}).text
    page = console.post("/admin/upkeep/", choices | {"backup_keep_days": 30}, follow=True).text
    assert "there is none yet" in page and Schedule.current().quiet_hour == 5

    for kind in ("scrub", "backup"):
        assert "The worker is on it" in console.post(f"/admin/upkeep/{kind}/", follow=True).text

    assert (Scrub.objects.count(), Backup.objects.count(), LogEntry.objects.count()) == (1, 1, 3)
    assert "quiet hour" in console.get("/admin/admin/logentry/").text


@pytest.mark.parametrize(
    "change", [{"quiet_hour": 24}, {"timezone": "Mars/Olympus"}, {"backup_every_days": 0}, {"backup_keep_days": 1}]
)
def test_a_bad_schedule_is_refused_by_its_field(api_as, root, change):
    answer = api_as(root).patch("/api/v1/admin/schedule/", change)
    assert answer.status_code == 400 and change.keys() <= answer.data.keys() and not Schedule.objects.exists()


def test_only_administrators_reach_the_page(client, ann):
    client.force_login(ann)
    for page in ("", "scrub/", "backup/"):
        assert client.post(f"/admin/upkeep/{page}", follow=True).status_code == 403
    assert not Scrub.objects.exists() and not Backup.objects.exists()


def test_the_console_warns_of_an_erasure_that_has_waited_long(console, forget):
    forget()
    assert "has waited" not in console.get("/admin/").text
    Erasure.objects.update(created_at=timezone.now() - 73 * HOUR)
    assert "An erasure has waited 3\xa0days for a scrub" in console.get("/admin/").text
