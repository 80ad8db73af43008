"""Choosing which turns a run reads, and grouping them by what the person spoke about."""

from uuid import UUID

import numpy as np
from django.db.models import QuerySet

from memory.models import Chunk, Event
from multimind.llm import embedders
from multimind.llm.embedders.base import unit

# These bound what one run costs, however much is new.
NEWEST_TURNS = 60
OLDER_TURNS = 40
MAX_THEMES = 4

TURNS_PER_THEME = 12
ROUNDS = 10


def sample(events: QuerySet[Event]) -> list[UUID]:
    """The newest events, newest first, and a random few of the rest."""
    newest = list(events.order_by("-created_at", "-slot").values_list("pk", flat=True)[:NEWEST_TURNS])
    return newest + list(events.exclude(pk__in=newest).order_by("?").values_list("pk", flat=True)[:OLDER_TURNS])


def themes(event_ids: list[UUID]) -> list[list[UUID]]:
    """Groups that keep the given order. Few turns make one group, and so do those that have no vectors."""
    openings = Chunk.objects.filter(
        event__in=event_ids, embedder=embedders.current().key, side=Chunk.Side.SAID, start=0
    )
    vectors = {chunk.event_id: chunk.vector for chunk in openings}
    embedded = [id for id in event_ids if id in vectors]
    count = min(len(embedded) // TURNS_PER_THEME, MAX_THEMES)
    if count < 2:
        return [event_ids] if event_ids else []
    labels = dict(zip(embedded, cluster(np.array([vectors[id] for id in embedded], np.float32), count), strict=True))
    groups: dict[int | None, list[UUID]] = {}
    for id in event_ids:
        groups.setdefault(labels.get(id), []).append(id)
    return list(groups.values())


def cluster(vectors: np.ndarray, count: int) -> list[int]:
    """K-means by cosine, starting from vectors that lie far apart."""
    centres = vectors[:1]
    while len(centres) < count:
        centres = np.vstack([centres, vectors[(vectors @ centres.T).max(axis=1).argmin()]])
    for _round in range(ROUNDS):
        labels = (vectors @ centres.T).argmax(axis=1)
        centres = unit(np.array([vectors[labels == label].mean(axis=0) for label in np.unique(labels)]))
    return labels.tolist()
