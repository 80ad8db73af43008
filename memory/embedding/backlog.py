"""Giving stored texts their vectors. Each batch stands alone, so the work can stop at any point."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import ClassVar, TypeVar
from uuid import UUID

import numpy as np
from django.db.models import Model, QuerySet

from identities.agents.choices import agent_settings_of
from identities.models import Agent
from memory.embedding.calls import embed_texts, embedder_for
from multimind.accounts.models import User
from multimind.database.jobs import Priority, enqueue
from multimind.llm import embedders
from multimind.llm.embedders import Embedder, EmbedderError

EMBED_JOB = "memory.tasks.embed_backlogs"

logger = logging.getLogger(__name__)


@dataclass
class Backlog(ABC):
    """One person's texts of one kind, with one agent, that lack the embedder's vectors."""

    user: User
    agent: Agent
    held: set[Model] = field(default_factory=set, init=False)  # the rows in the embedder's envelope

    needs_memory: ClassVar[bool] = True  # it waits while memory is off

    @staticmethod
    @abstractmethod
    def owners(embedder: Embedder) -> QuerySet:
        """Rows with a `user` and an `agent`, for all who have such a backlog."""

    @abstractmethod
    def embed_next(self, embedder: Embedder) -> bool:
        """Embeds about a second's work for the local model, and returns whether more is left.

        It saves inside `writing`, and leaves out what changed while the model worked.
        """

    def vectors_of(self, embedder: Embedder, rows: Iterable[Model], texts: Iterable[str]) -> dict[str, np.ndarray]:
        """Sends the texts of these rows to the embedder."""
        self.held.clear()
        self.held.update(rows)
        return embed_texts(embedder, texts)

    def embedder(self) -> Embedder | None:
        """The embedder that these texts may go to now."""
        if self.needs_memory and not agent_settings_of(self.user, self.agent).remembers:
            return None
        return embedder_for(self.user, self.agent, self.held)

    def embed_batch(self) -> bool:
        """Embeds the next batch. Returns whether more is left, for which it has queued a job."""
        try:
            if (embedder := self.embedder()) and self.embed_next(embedder):
                embedding_start(self.user.pk, self.agent.pk)
                return True
        except EmbedderError as error:
            logger.warning("Embedding is put off. %s", error)
        return False


Kind = TypeVar("Kind", bound=type[Backlog])
_kinds: list[type[Backlog]] = []


def register(kind: Kind) -> Kind:
    _kinds.append(kind)
    return kind


def embedding_start(user_id: UUID, agent_id: UUID) -> None:
    """Queues the person's backlogs with the agent, behind other work."""
    name = f"embed:{user_id}:{agent_id}"
    enqueue(EMBED_JOB, priority=Priority.BULK, lock=name, once=name, user_id=user_id, agent_id=agent_id)


def backlogs_embed(user: User, agent: Agent) -> None:
    """Embeds one batch of each kind."""
    for kind in _kinds:
        kind(user, agent).embed_batch()


def embedding_resume() -> None:
    """Picks up what an upgrade, a change of embedder or its failure has left undone."""
    embedder = embedders.current()
    for kind in _kinds:
        owners = kind.owners(embedder).filter(user__is_active=True).select_related("user", "agent")
        for row in owners.order_by().distinct("user", "agent"):
            if kind(row.user, row.agent).embedder():
                embedding_start(row.user_id, row.agent_id)
