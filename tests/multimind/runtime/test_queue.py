from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone
from procrastinate.contrib.django.models import ProcrastinateJob

from multimind.database import jobs

pytestmark = pytest.mark.django_db


def insert(table, **values):
    with connection.cursor() as cursor:
        marks = ", ".join(["%s"] * len(values))
        cursor.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks}) RETURNING id", [*values.values()])
        return cursor.fetchone()[0]


def job(status, *, silent_for=None, **values):
    if silent_for is not None:
        heartbeat = timezone.now() - timedelta(seconds=silent_for)
        values["worker_id"] = insert("procrastinate_workers", last_heartbeat=heartbeat)
    return insert("procrastinate_jobs", queue_name="default", task_name="archive", status=status, **values)


def statuses():
    return dict(ProcrastinateJob.objects.values_list("id", "status"))


def test_only_the_jobs_of_dead_workers_are_put_back():
    alive, silent, gone = job("doing", silent_for=0), job("doing", silent_for=600), job("doing")

    jobs.requeue_stalled()

    assert statuses() == {alive: "doing", silent: "todo", gone: "todo"}


def test_a_stalled_job_gives_way_to_its_waiting_twin():
    job("doing", queueing_lock="ann")
    twin, other = job("todo", queueing_lock="ann"), job("doing")

    jobs.requeue_stalled()

    assert statuses() == {twin: "todo", other: "todo"}


def test_a_job_that_keeps_killing_its_worker_is_kept_as_failed():
    poison = job("doing", attempts=jobs.MAX_ATTEMPTS)

    jobs.requeue_stalled()

    assert statuses() == {poison: "failed"}


def test_metrics_are_off_until_a_token_is_set(client, settings):
    settings.METRICS_TOKEN = ""
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.METRICS_TOKEN = "token"
    assert client.get("/metrics", headers={"Authorization": "Bearer other"}).status_code == 401


def test_metrics_count_the_queue_and_name_nobody(client, settings, bo):
    settings.METRICS_TOKEN = "token"
    job("todo", scheduled_at=timezone.now() - timedelta(hours=1))
    job("todo")
    job("doing", silent_for=0)

    text = client.get("/metrics", headers={"Authorization": "Bearer token"}).text

    figures = dict(line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    assert figures['multimind_jobs{status="todo",task="archive"}'] == "2.0"
    assert figures["multimind_workers"] == figures["multimind_people"] == "1.0"
    assert float(figures["multimind_oldest_due_job_seconds"]) >= 3600
    assert str(bo.pk) not in text
