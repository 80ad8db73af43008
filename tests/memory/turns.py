"""Puts turns into memory as the chat would."""

from uuid import uuid4

from django.utils import timezone

from memory.archive import Turn, turns_archive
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
            Turn(source.pk, conversation_id, at or timezone.now(), said, replied, [uuid4(), uuid4()], previous)
        )
    return turns


def remember(user, agent, *texts, at=None, embed=True):
    """Archives one conversation."""
    turns = conversation(user, agent, *texts, at=at)
    turns_archive(user=user, agent=agent, turns=turns, live=True)
    if embed:
        run_jobs()
    return turns


def remember_apart(user, agent, *texts, at=None, embed=True):
    """Archives each text as a conversation of its own."""
    return [remember(user, agent, text, at=at, embed=embed)[0] for text in texts]
