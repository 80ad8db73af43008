"""The turns, facts and lines that may be about a subject, although they lack its words."""

import logging
from collections.abc import Collection, Iterator, Mapping
from uuid import UUID

import numpy as np
from django.db.models import Q, QuerySet

from identities.models import Agent, Profile
from memory.embedding import embed_query, embedder_for
from memory.facts.nearness import cosines_with
from memory.models import Block, Fact, Insight, Notebook
from memory.subjects.history import History
from memory.subjects.reasons import Lead, MatchReason
from memory.subjects.turns import SubjectSearch
from multimind.accounts.models import User
from multimind.database.ids import one_of
from multimind.llm import embedders
from multimind.llm.embedders import EmbedderError
from multimind.privacy import topics
from multimind.privacy.topics import Topic
from multimind.versions.models import Entry

MAX_BY_TELLTALES = 20

NEAR = 0.35  # a cosine
MAX_NEAR = 20
MAX_LINES, LINE_CHARACTERS = 80, 200  # lines keep no vectors, so a search embeds the newest while the person waits

logger = logging.getLogger(__name__)


def leads(user: User, topic: Topic, ticked: Collection[UUID]) -> Iterator[Lead]:
    """Turns first, and each kind best first."""
    vector = vector_of(user, topic)
    own = Q(user=user, agent=topic.agent_id) if topic.agent_id else Q(user=user)
    facts = Fact.objects.filter(own)
    near_facts = _near_facts(facts, vector)
    statements = facts.filter(one_of("pk", [*ticked, *near_facts])).values("lineage")
    gave_facts = list(facts.filter(lineage__in=statements, turn__isnull=False).values_list("turn", flat=True))

    telltales = []
    if history := History.load(user, topic.agent_id, embedders.current().key):
        subject = SubjectSearch(history, topic.name, vector, history.places_of(ticked), history.places_of(gave_facts))
        yield from subject.leads()
        telltales = subject.telltales()
    yield from (Lead(id, MatchReason.FACT) for id in gave_facts)
    yield from (Lead(id, MatchReason.MEANING) for id in [*near_facts, *near_lines(_lines(user, own), vector)])
    if telltales:
        elsewhere = topics.matches(user, Topic(telltales, topic.agent_id, loose=True, turns=()))
        yield from (Lead(match.id, MatchReason.LIKENESS) for match in elsewhere[:MAX_BY_TELLTALES])


def _lines(user: User, own: Q) -> dict[UUID, str]:
    """The newest insights, profile values, notes and lines of `human` blocks."""
    held = (Q(versioned__in=model.objects.filter(own).values("pk")) for model in (Profile, Notebook, Block))
    entries = Entry.objects.filter(Q(*held, _connector=Q.OR), user=user).order_by("-created_at")
    insights = Insight.objects.filter(own, retired_at=None).order_by("-created_at")
    rows: list[Entry | Insight] = [*entries[:MAX_LINES], *insights[:MAX_LINES]]
    rows.sort(key=lambda row: row.created_at, reverse=True)
    return {row.id: str(row) if isinstance(row, Entry) else row.text for row in rows[:MAX_LINES]}


def vector_of(user: User, topic: Topic) -> np.ndarray | None:
    """The topic's vector. None if the embedder fails, or is an outside one to which the topic may not go."""
    agent = Agent.objects.filter(pk=topic.agent_id).first() if topic.agent_id else None
    return embed_query(embedder_for(user, agent, local_only=not topic.may_leave), topic.name)()


def _near_facts(facts: QuerySet[Fact], vector: np.ndarray | None) -> list[UUID]:
    """The ids of the facts that lie near the vector, nearest first."""
    if vector is None:
        return []
    near = cosines_with(facts, embedders.current().key, vector).filter(cosine__gte=NEAR)
    return [id for id, _cosine in near.order_by("-cosine")[:MAX_NEAR]]


def near_lines(lines: Mapping[UUID, str], vector: np.ndarray | None) -> list[UUID]:
    """The lines near the vector, nearest first. None goes to an outside service."""
    embedder, ids = embedders.current(), [id for id, text in lines.items() if text.strip()]
    if vector is None or not (ids and embedder.is_local):
        return []
    try:
        cosines = embedder.embed([lines[id][:LINE_CHARACTERS] for id in ids]) @ vector
    except EmbedderError as error:
        logger.warning("Notes and profiles are searched by words alone. %s", error)
        return []
    return [ids[place] for place in np.argsort(-cosines)[:MAX_NEAR] if cosines[place] >= NEAR]
