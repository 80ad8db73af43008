"""The one job that archives and embeds turns."""

import psycopg
import pytest
from django.db import connection
from procrastinate.contrib.django.models import ProcrastinateJob

from chat.conversations import archiving
from chat.conversations.archiving import archive_turns
from memory.models import Event, FactTurn
from multimind.llm import embedders
from tests.jobs import run_jobs

MOST_STATEMENTS = 25


@pytest.fixture
def waiting(chat):
    """The archiving jobs on the queue, in a conversation that has a remembered turn."""
    embedders.fetch()
    chat.say("I keep bees.")
    run_jobs()
    return ProcrastinateJob.objects.filter(task_name=archive_turns.name).order_by("id")


def start_first(waiting):
    job = waiting.first()
    with connection.cursor() as cursor:
        cursor.execute("UPDATE procrastinate_jobs SET status = 'doing' WHERE id = %s", [job.id])
    return lambda: archive_turns.func(**job.args)


@pytest.mark.parametrize("turns", [1, 5])
def test_a_burst_of_turns_costs_one_job_and_the_same_few_statements(chat, waiting, monkeypatch, turns):
    for number in range(turns):
        chat.say(f"Hive {number} has swarmed.")
    run, made, execute = start_first(waiting), [], psycopg.Cursor.execute
    with monkeypatch.context() as patch:
        patch.setattr(psycopg.Cursor, "execute", lambda *args, **more: made.append(args[1]) or execute(*args, **more))
        run()

    assert len(list(filter(None, made))) <= MOST_STATEMENTS
    assert not ProcrastinateJob.objects.filter(status="todo").exists()
    embedded = Event.objects.filter(embedder=embedders.current().key)
    assert embedded.count() == FactTurn.objects.count() == turns + 1
    assert set(embedded.values_list("thread", flat=True)) == {0}


def test_a_job_that_fails_leaves_the_others_on_the_queue(chat, waiting, monkeypatch):
    chat.say("They swarmed.")
    chat.say("I caught them.")
    monkeypatch.setattr(archiving, "turns_archive", lambda **arguments: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        start_first(waiting)()
    assert waiting.filter(status="todo").count() == 1
