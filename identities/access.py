"""Finding an agent for a person. One that is not theirs to see is not found."""

from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404

from identities.models import Agent


def known_agent(user: Any, id: UUID) -> Agent:
    """An agent that the person may have data with, even if it has been withdrawn."""
    return get_object_or_404(Agent.objects.known_to(user), pk=id)


def usable_agent(user: Any, id: UUID) -> Agent:
    """An agent that the person may talk to, and whose files they may read."""
    return get_object_or_404(Agent.objects.usable_by(user), pk=id)


def agent_or_shared(user: Any, id: UUID | None) -> Agent | None:
    """Whose profile an address means: this agent's or, without an id, the shared one."""
    return known_agent(user, id) if id else None
