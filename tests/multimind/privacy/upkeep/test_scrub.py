"""What a scrub stamps, and when it must not. `tests/faults/test_scrub.py` looks at the bytes."""

import os
import threading
from collections import namedtuple
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from chat.models import Message
from chat.turn.stale import fail_stale_replies
from multimind import config
from multimind.privacy.models import Erasure
from multimind.privacy.upkeep import runs
from multimind.privacy.upkeep import scrub as steps
from multimind.privacy.upkeep.models import Scrub
from multimind.privacy.upkeep.scrub import scrub_run
from multimind.runtime import reconnect
from multimind.system.output import OperatorError
from tests.jobs import run_jobs
from tests.site import wait_for

pytestmark = pytest.mark.usefixtures("transactional_db")


def test_an_administrator_scrubs_and_only_earlier_erasures_are_stamped(api_as, root, forget, receipt_page, monkeypatch):
    admin, earlier, later = api_as(root), forget(), []
    assert "Still on the disk" in receipt_page(earlier)
    monkeypatch.setattr(steps, "_overwrite_wal", lambda session: later.append(forget()) or True)

    first, again = admin.post("/api/v1/admin/scrubs/"), admin.post("/api/v1/admin/scrubs/")
    run_jobs()

    assert (first.status_code, first.data["status"], again.data["id"]) == (202, "queued", first.data["id"])
    [scrub] = admin.get("/api/v1/admin/scrubs/").data["results"]
    assert (scrub["status"], scrub["erasures"], scrub["remaining"]) == ("done", 1, [])
    assert list(Erasure.objects.awaiting_scrub()) == later
    assert "Gone from the disk" in receipt_page(earlier)


@pytest.mark.parametrize(
    "obstacle",
    ["BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1", "BEGIN; LOCK pg_statistic IN ACCESS SHARE MODE"],
    ids=["a snapshot that still sees the rows", "a lock"],
)
def test_nothing_is_stamped_while_a_transaction_stands_in_the_way(forget, receipt, monkeypatch, obstacle):
    monkeypatch.setattr(steps, "PATIENCE_SECONDS", 0.2)
    monkeypatch.setattr(steps, "LOCK_TIMEOUT", "50ms")
    with runs.connect() as other:
        other.execute(obstacle)
        forget()
        assert scrub_run(Scrub()).problem == "busy"
    assert receipt()["scrubbed_at"] is None and receipt()["scrub_due_at"]


def test_a_full_disk_stops_it_before_anything_is_copied(forget, console, monkeypatch):
    forget()
    monkeypatch.setattr(config, "EXTERNAL_DATABASE_URL", "")
    monkeypatch.setattr("shutil.disk_usage", lambda folder: namedtuple("Usage", "free")(2**20))
    monkeypatch.setattr(steps, "rewrite", pytest.fail)

    with pytest.raises(OperatorError, match=r"not enough free disk space.* 1 MiB"):
        call_command("scrub")

    assert Erasure.objects.awaiting_scrub().exists()
    assert "The last scrub failed. There was not enough free disk" in console.get("/admin/").text


def test_a_role_that_may_do_nothing_is_told_so_on_the_receipt(forget, receipt, receipt_page, monkeypatch, settings):
    erasure, connect, settings.DEBUG = forget(), runs.connect, True
    monkeypatch.setattr(runs, "connect", lambda: connect().execute("SET ROLE pg_read_all_data").connection)

    assert scrub_run(Scrub()).status == "done"

    assert receipt()["scrub_remaining"] == ["statistics", "tables", "wal", "stray_files", "logs"]
    assert (receipt()["scrubbed_at"], receipt()["scrub_due_at"]) == (None, None)
    assert "Partly gone from the disk" in receipt_page(erasure) and "statistics may still" in receipt_page(erasure)
    assert not Erasure.objects.awaiting_scrub().exists()


@pytest.mark.parametrize("code", ["feature_not_supported", "undefined_function", "object_not_in_prerequisite_state"])
def test_a_managed_postgres_without_the_wal_functions_gets_the_other_steps(forget, receipt, monkeypatch, code):
    forget()
    monkeypatch.setattr(steps, "rewrite", lambda session, names: True)
    monkeypatch.setattr(steps, "_switch_wal", lambda session: session.execute(f"DO $$ BEGIN RAISE {code}; END $$"))

    assert scrub_run(Scrub()).status == "done"
    assert "wal" in receipt()["scrub_remaining"] and "tables" not in receipt()["scrub_remaining"]


def test_a_reply_whose_heartbeat_a_scrub_held_up_is_not_failed(say):
    long_ago = timezone.now() - timedelta(minutes=5)
    reply = Message.objects.filter(parent=say("Hello."))
    reply.update(status="streaming", heartbeat_at=long_ago)
    Scrub.objects.create(status="running")

    for change, status in [
        ({}, "streaming"),
        ({"status": "done", "ended_at": timezone.now()}, "streaming"),
        ({"ended_at": long_ago}, "failed"),
    ]:
        Scrub.objects.update(**change)
        fail_stale_replies()
        assert reply.get().status == status


def test_requests_wait_longer_for_a_connection_while_tables_are_copied():
    pool, usual = connection.pool, connection.pool.timeout

    def listen():
        with pytest.raises(Exception, match="terminat"):
            reconnect.wait_out_scrubs(sentinel, pool)

    with runs.connect() as sentinel, runs.connect() as scrubber:
        pid = sentinel.info.backend_pid
        (listener := threading.Thread(target=listen)).start()
        copying = f"NOTIFY {steps.NOTICE}, '{steps.COPYING}'"
        wait_for(lambda: scrubber.execute(copying) and pool.timeout > usual)
        steps.rewrite(scrubber, [])
        wait_for(lambda: pool.timeout == usual)
        scrubber.execute("SELECT pg_terminate_backend(%s)", [pid])
        listener.join()


def test_a_large_upload_is_spooled_to_no_named_file(rf, tmp_path, monkeypatch, settings):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 10
    (file := tmp_path / "diary.txt").write_bytes(content := os.urandom(200_000))
    with file.open("rb") as stream:
        request = rf.post("/", {"file": stream})

    upload = request.FILES["file"]

    assert (upload.name, upload.size, upload.read()) == ("diary.txt", len(content), content)
    assert list(tmp_path.iterdir()) == [file]
    request.close()
