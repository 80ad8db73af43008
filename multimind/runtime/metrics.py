"""Prometheus metrics. Each is read from the database when asked for, so any web process gives the same answer."""

from collections.abc import Iterator

from django.apps import apps
from django.db import connection
from django.db.models import Count
from django.utils import timezone
from procrastinate.contrib.django.models import ProcrastinateJob
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from multimind.accounts.models import User
from multimind.console import queue

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


class SiteCollector(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield from _queue()
        yield GaugeMetricFamily("multimind_people", "Active accounts.", User.objects.filter(is_active=True).count())
        yield from _database()


def render() -> bytes:
    return generate_latest(SiteCollector())


def _queue() -> Iterator[GaugeMetricFamily]:
    jobs = GaugeMetricFamily("multimind_jobs", "Jobs that wait, run or have failed.", labels=["task", "status"])
    for task, status, count in ProcrastinateJob.objects.values_list("task_name", "status").annotate(Count("id")):
        jobs.add_metric([task, status], count)
    yield jobs

    health = queue.health()
    waited = (timezone.now() - health.waiting_since).total_seconds() if health.waiting_since else 0
    yield GaugeMetricFamily("multimind_oldest_due_job_seconds", "How long the oldest due job has waited.", waited)
    yield GaugeMetricFamily("multimind_workers", "Workers with a recent heartbeat.", health.workers)


def _database() -> Iterator[GaugeMetricFamily]:
    models = {model._meta.db_table: model._meta.label_lower for model in apps.get_models()}
    rows = GaugeMetricFamily("multimind_rows", "Postgres's estimate of each model's rows.", labels=["model"])
    with connection.cursor() as cursor:
        cursor.execute("SELECT relname, n_live_tup FROM pg_stat_user_tables WHERE relname = ANY(%s)", [list(models)])
        for table, count in cursor.fetchall():
            rows.add_metric([models[table]], count)
        cursor.execute(
            "SELECT pg_database_size(datname), numbackends FROM pg_stat_database WHERE datname = current_database()"
        )
        size, connections = cursor.fetchone()
    yield rows
    yield GaugeMetricFamily("multimind_database_bytes", "The database's size on disk.", size)
    yield GaugeMetricFamily("multimind_database_connections", "Open connections to the database.", connections)
