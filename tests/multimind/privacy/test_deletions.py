import pytest
from django.contrib.admin.models import LogEntry
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from rest_framework.test import APIClient

from chat.forgetting.erasing import scope_of_items
from chat.stores import ConversationStore
from multimind.accounts.keys import key_create
from multimind.accounts.models import User
from multimind.errors import Conflict
from multimind.privacy import ledger, tasks
from multimind.privacy.deletions import deletion_cancel, deletion_carry_out, deletion_request
from multimind.privacy.erasure import erase
from multimind.privacy.models import DeletionRequest, Erasure, Level
from multimind.privacy.replay import replay_ledger
from multimind.privacy.scopes import Scope
from multimind.privacy.stores import SourceStore
from tests.jobs import run_jobs
from tests.multimind.privacy.traces import tables_with

REQUESTS = "/api/v1/deletion-requests/"
QUEUE = "/api/v1/admin/deletion-requests/"


def with_key(user):
    client = APIClient(headers={"Authorization": f"Bearer {key_create(user=user, name='Test')[1]}"})
    client.default_format = "json"
    return client


def sweep():
    tasks.start_due_deletions(0)
    run_jobs()


@pytest.fixture
def failed(ann, confide, monkeypatch):
    """A request whose first attempt broke off after most stores had been erased."""
    confide("gout")
    request = deletion_request(user=ann, scope=Level.ACCOUNT)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(SourceStore, "erase", lambda *arguments: 1 / 0)
        run_jobs()
    request.refresh_from_db()
    return request


def test_an_account_request_runs_at_once_and_its_status_outlives_the_account(ann, bo, confide):
    confide("gout")
    own = with_key(ann)
    url = f"{REQUESTS}{own.post(REQUESTS, {'scope': 'account', 'confirm': 'ann'}).data['id']}/"
    assert [client.get(url).status_code for client in (own, with_key(bo), APIClient())] == [200, 404, 401]
    run_jobs()
    assert own.get(url).data["status"] == APIClient().get(url).data["status"] == "done"
    assert own.get(url).data["receipt"]["counts"]["message"] == 2 and tables_with("gout") == set()


@pytest.mark.parametrize("body", [{"scope": "account", "confirm": "bo"}, {"scope": "agent"}, {"scope": "items"}])
def test_an_incomplete_request_is_refused(ann, body):
    assert with_key(ann).post(REQUESTS, body).status_code == 400
    assert not DeletionRequest.objects.exists()


def test_someone_elses_private_agent_is_not_found(bo, agent):
    for url in (REQUESTS, f"{REQUESTS}preview/"):
        assert with_key(bo).post(url, {"scope": "agent", "agent": agent.pk}).status_code == 404


def test_a_session_cannot_skip_the_password_by_using_the_api(client, ann):
    client.force_login(ann)
    assert client.post(REQUESTS, {"scope": "memory"}, content_type="application/json").status_code == 403


def test_a_preview_counts_and_erases_nothing(api, confide):
    confide("gout")
    going = api.post(f"{REQUESTS}preview/", {"scope": "memory"}).data["results"]
    assert {"kind": "note", "count": 1, "quotes": []} in going and "memory_event" in tables_with("gout")


def test_the_only_administrator_cannot_leave_others_behind(root, ann):
    response = with_key(root).post(REQUESTS, {"scope": "account", "confirm": "root"})
    assert response.status_code == 400 and "only administrator" in response.data["detail"]


def test_during_the_grace_period_the_account_is_locked_and_the_person_can_cancel(ann, bo, grace):
    own = with_key(ann)
    id = own.post(REQUESTS, {"scope": "account", "confirm": "ann"}).data["id"]
    assert own.post(REQUESTS, {"scope": "account", "confirm": "ann"}).data["id"] == id
    deletion_carry_out(id)
    assert (own.get("/api/v1/agents/").status_code, own.get("/api/v1/export/").status_code) == (403, 200)
    assert with_key(bo).post(f"{REQUESTS}{id}/cancel/").status_code == 404
    assert own.post(f"{REQUESTS}{id}/cancel/").data["status"] == "cancelled"
    DeletionRequest.objects.update(due_at=timezone.now())
    sweep()
    assert own.get("/api/v1/agents/").status_code == 200


def test_after_the_grace_period_it_is_too_late_to_cancel(ann, grace):
    request = deletion_request(user=ann, scope=Level.ACCOUNT)
    DeletionRequest.objects.update(due_at=timezone.now())
    with pytest.raises(Conflict):
        deletion_cancel(request=request)
    sweep()
    assert not User.objects.exists()


def test_a_request_that_broke_off_erased_nothing_and_is_resumed(failed):
    assert failed.status == "failed" and {"chat_message", "memory_event"} < tables_with("gout")
    sweep()
    assert DeletionRequest.objects.get().status == "done" and tables_with("gout") == set()


def test_a_request_whose_worker_died_is_resumed(ann, confide, monkeypatch):
    confide("gout")
    deletion_request(user=ann, scope=Level.ACCOUNT)

    def die(*arguments):
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(ConversationStore, "erase", die)
        run_jobs()
    assert DeletionRequest.objects.get().status == "pending"
    sweep()
    assert tables_with("gout") == set()


# A restore is played by rolling the database back while the ledger's file stays.


@pytest.mark.parametrize("level", [Level.ITEMS, Level.AGENT, Level.ACCOUNT])
def test_a_restore_repeats_later_erasures_once(ann, agent, confide, level, django_capture_on_commit_callbacks):
    turn = confide("gout").source_id
    with transaction.atomic():
        with django_capture_on_commit_callbacks(execute=True):
            scope = scope_of_items(ann, [("turn", turn)]) if level == Level.ITEMS else Scope(ann, level, agent.pk)
            erasure = erase(scope)
        transaction.set_rollback(True)
    assert tables_with("gout")
    assert (replay_ledger().erasures, replay_ledger().erasures, tables_with("gout")) == (1, 0, set())
    assert Erasure.objects.get().receipt == erasure.receipt


def test_the_ledger_survives_a_line_cut_short_and_a_missed_write(ann, settings):
    first = erase(Scope(ann, Level.MEMORY))
    ledger.mirror()
    with (settings.DATA_DIR / ledger.ERASURES).open("ab") as file:
        file.write(b'\n{"id": "12\x00\xff')
    second = erase(Scope(ann, Level.MEMORY))
    ledger.mirror()
    assert ledger.read() == [first, second]


@pytest.mark.parametrize("written_at_once", [True, False])
def test_a_restore_does_not_revive_a_cancelled_request(ann, grace, written_at_once, django_capture_on_commit_callbacks):
    request = deletion_request(user=ann, scope=Level.ACCOUNT)
    with transaction.atomic():
        with django_capture_on_commit_callbacks(execute=written_at_once):
            deletion_cancel(request=request)
        if not written_at_once:
            ledger.mirror()
        transaction.set_rollback(True)
    replay_ledger()
    assert (DeletionRequest.objects.get().status, User.objects.get().locked) == ("cancelled", False)


def test_an_administrator_files_a_request_and_no_name_is_left(root, ann, api_as):
    admin, body = api_as(root), {"person": ann.pk, "scope": "account"}
    assert admin.post(QUEUE, body | {"confirm": "root"}).status_code == 400
    assert admin.post(QUEUE, body | {"confirm": "ann"}).data["username"] == "ann"
    run_jobs()
    [row] = admin.get(QUEUE).data["results"]
    assert (row["username"], row["status"], row["by_administrator"]) == (None, "done", True)
    assert LogEntry.objects.get().user == root and tables_with("(?<![a-z])ann(?![a-z])") == set()


def test_an_administrator_cancels_but_cannot_hurry_a_grace_period(root, ann, api_as, grace):
    url = f"{QUEUE}{deletion_request(user=ann, scope=Level.ACCOUNT).pk}/"
    assert api_as(root).post(f"{url}retry/").status_code == 409
    assert api_as(root).post(f"{url}cancel/").data["status"] == "cancelled"
    assert LogEntry.objects.count() == 1


def test_the_queue_is_for_administrators(api, client, bo, api_as, failed):
    outsider = api_as(bo)
    assert outsider.get(QUEUE).status_code == outsider.post(f"{QUEUE}{failed.pk}/retry/").status_code == 403
    client.force_login(bo)
    assert client.get(reverse("admin:privacy_deletionrequest_add"), follow=True).status_code == 403


def test_the_console_retries_and_then_shows_the_receipt_without_a_name(client, root, failed):
    client.force_login(root)
    url = reverse("admin:privacy_deletionrequest_changelist")
    assert ">ann<" in client.post(url, {"action": "retry", "_selected_action": failed.pk}, follow=True).text
    run_jobs()
    page = client.get(reverse("admin:privacy_deletionrequest_change", args=[failed.pk])).text
    assert "(erased)" in page and '<th scope="row">Messages</th><td>2</td>' in page and ">ann<" not in page


def test_the_console_files_and_cancels_a_request(client, root, ann, grace):
    client.force_login(root)
    url, body = reverse("admin:privacy_deletionrequest_add"), {"person": ann.pk, "scope": "account"}
    assert "username to confirm" in client.post(url, body | {"confirm": "bo"}).text
    queue = client.post(url, body | {"confirm": "ann"}).url
    client.post(queue, {"action": "cancel", "_selected_action": DeletionRequest.objects.get().pk})
    assert (DeletionRequest.objects.get().status, LogEntry.objects.count()) == ("cancelled", 2)
