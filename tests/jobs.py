"""Runs queued jobs in the test's own thread, in place of a worker."""

from django.db import connection
from procrastinate.contrib.django import app
from procrastinate.contrib.django.models import ProcrastinateJob


def run_jobs(*, delayed=False):
    """Runs every due job, and those that they add. With `delayed`, also those scheduled for later."""
    app.perform_import_paths()
    waiting = ProcrastinateJob.objects.filter(status="todo").order_by("-priority", "id")
    while job := (waiting if delayed else waiting.filter(scheduled_at=None)).first():
        with connection.cursor() as cursor:
            cursor.execute("DELETE FROM procrastinate_jobs WHERE id = %s", [job.id])
        app.tasks[job.task_name].func(**job.args)
