"""Puts turns into memory as the chat would."""

from contextlib import contextmanager
from uuid import uuid4

from django.db import connection
from django.utils import timezone

from memory.embedding import embedding_start
from memory.events.archive import FinishedTurn, turns_archive
from multimind.database.locks import writing
from multimind.privacy.models import Source
from tests.jobs import run_jobs


def conversation(user, agent, *texts, at=None):
    """Unarchived turns. Each text is what was said, or a pair of that and the reply."""
    turns, conversation_id = [], uuid4()
    for text in texts:
        said, replied = (text, "Noted.") if isinstance(text, str) else text
        source = Source.objects.create(user=user, agent_id=agent.pk)
        previous = turns[-1].source_id if turns else None
        turns.append(
            FinishedTurn(source.pk, conversation_id, at or timezone.now(), said, replied, [uuid4(), uuid4()], previous)
        )
    return turns


def archive(user, agent, turns):
    with writing(user.pk):
        if turns_archive(user=user, agent=agent, turns=turns):
            embedding_start(user.pk, agent.pk)


def remember(user, agent, *texts, at=None, embed=True):
    """Archives one conversation."""
    turns = conversation(user, agent, *texts, at=at)
    archive(user, agent, turns)
    if embed:
        run_jobs()
    return turns


def remember_apart(user, agent, *texts, at=None, embed=True):
    """Archives each text as a conversation of its own."""
    return [remember(user, agent, text, at=at, embed=embed)[0] for text in texts]


@contextmanager
def released_columns():
    """Gives the index's columns the names that the released migrations know."""

    def rename(old, new):
        with connection.cursor() as cursor:
            for table in ("event", "chunk", "keyword", "drawer"):
                cursor.execute(f"ALTER TABLE memory_{table} RENAME COLUMN {old} TO {new}")

    rename("index_id", "shelf_id")
    yield
    rename("shelf_id", "index_id")
