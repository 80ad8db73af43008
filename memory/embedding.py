"""Giving vectors to people's words: to a query while they wait, and to what is stored, in the background."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import ClassVar, TypeVar
from uuid import UUID

import numpy as np
from django.db.models import Model, QuerySet

from identities.agents.choices import agent_settings_of, hiding_of
from identities.models import Agent
from multimind.accounts.models import User
from multimind.database.jobs import Priority, enqueue
from multimind.llm import embedders
from multimind.llm.embedders import Embedder, EmbedderError, TextRefused
from multimind.outbound.calls import embedder_of
from multimind.outbound.envelope import Envelope
from multimind.outbound.models import Purpose

Rows = TypeVar("Rows", bound=QuerySet)

EMBED_JOB = "memory.tasks.embed_backlogs"

logger = logging.getLogger(__name__)


def embedder_for(
    user: User, agent: Agent | None, rows: set[Model] | None = None, *, local_only: bool = False
) -> Embedder | None:
    """The site's embedder, unless this person's words with this agent, or just these words, may not go to it."""
    envelope = Envelope(
        user, agent.pk if agent else None, Purpose.EMBEDDING, set() if rows is None else rows, local_only
    )
    if agent and not (local_only or embedders.current().is_local):
        chosen = agent_settings_of(user, agent)
        envelope.local_only, envelope.hiding = chosen.local_only, hiding_of(chosen)
    return embedder_of(envelope)


def embeddable(rows: Rows, embedder: Embedder) -> Rows:
    """The rows, less those that are kept local if the embedder is not."""
    return rows if embedder.is_local else rows.exclude(rows.model.KEPT_LOCAL)


def embed_texts(embedder: Embedder, texts: Iterable[str]) -> dict[str, np.ndarray]:
    """Each distinct text's vector. Raises `EmbedderError`.

    A text that a provider's filter objects to gets zeros, or it would hold up the others for ever.
    """
    if not (distinct := list(dict.fromkeys(texts))):
        return {}
    embedder.fetch()
    try:
        return dict(zip(distinct, embedder.embed(distinct), strict=True))
    except TextRefused:
        [harmless] = embedder.embed(["Hello."])  # this raises if the provider objects to everything
        if half := len(distinct) // 2:
            return embed_texts(embedder, distinct[:half]) | embed_texts(embedder, distinct[half:])
        return {distinct[0]: np.zeros_like(harmless)}


def embed_query(embedder: Embedder | None, text: str) -> Callable[[], np.ndarray | None]:
    """Begins to embed a query. The result waits for the vector, and gives None if the search must go by words alone."""
    pending = embedder.begin_query(text) if embedder else None

    def vector() -> np.ndarray | None:
        try:
            return pending() if pending else None
        except EmbedderError as error:
            logger.warning("Searched by keywords alone. %s", error)
            return None

    return vector


@dataclass
class Backlog(ABC):
    """One person's texts of one kind, with one agent, that lack the embedder's vectors.

    Each batch stands alone, so the work can stop at any point.
    """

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
