"""Reads the index for one query, and scores every event of a shelf."""

import logging
from dataclasses import dataclass
from itertools import islice

import numpy as np
from django.utils import timezone
from pgvector import HalfVector

from identities.models import Agent
from memory import ranking
from memory.dates import named_periods
from memory.embedding import embedder_for
from memory.index import keywords, vectors
from memory.index.catalogue import Catalogue
from memory.index.terms import terms
from multimind.accounts.models import User
from multimind.llm.embedders import EmbedderError

MAX_QUERY_CHARACTERS = 2000
MAX_QUERY_TERMS = 200
PREVIOUS_WEIGHT = 0.5

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Search:
    catalogue: Catalogue
    rarities: dict[str, float]  # of the query's terms that occur
    vector: vectors.Query | None
    keyword_scores: np.ndarray
    cosines: np.ndarray
    date_bonus: np.ndarray

    def scores(self) -> np.ndarray:
        blend = (ranking.standardised(self.keyword_scores) + ranking.standardised(self.cosines)) / 2
        return ranking.with_neighbours(self.catalogue, blend) + self.date_bonus

    def relevant(self) -> np.ndarray:
        return (self.keyword_scores > 0) | (self.cosines > 0.4) | (self.date_bonus > 0)


def search(user: User, agent: Agent, query: str, previous: str = "") -> Search | None:
    """None when there are no events."""
    catalogue = Catalogue.load(user, agent)
    if catalogue is None:
        return None
    query, previous = _shortened(query), _shortened(previous)
    weights = dict.fromkeys(terms(query), 1.0)
    weights |= {term: PREVIOUS_WEIGHT for term in terms(previous) if term not in weights}
    postings = keywords.read(catalogue.shelf_id, catalogue.blocks, list(islice(weights, MAX_QUERY_TERMS)))
    vector, cosines = _by_meaning(user, agent, catalogue, query)
    periods = named_periods(query, timezone.localdate(timezone=user.zone))
    return Search(
        catalogue,
        rarities={term: weights[term] * ranking.rarity(len(found), len(catalogue)) for term, found in postings.items()},
        vector=vector,
        keyword_scores=ranking.bm25(catalogue, postings, weights),
        cosines=cosines,
        date_bonus=ranking.date_bonus(catalogue, periods, user.zone),
    )


def _shortened(text: str) -> str:
    """Whoever pastes a document asks their question before or after it."""
    half = MAX_QUERY_CHARACTERS // 2
    return text if len(text) <= MAX_QUERY_CHARACTERS else f"{text[:half]}\n{text[-half:]}"


def _by_meaning(user: User, agent: Agent, catalogue: Catalogue, query: str) -> tuple[vectors.Query | None, np.ndarray]:
    try:
        if query.strip() and (embedder := embedder_for(user, agent)):
            vector = vectors.Query(embedder.key, HalfVector(embedder.embed_query(query)))
            return vector, ranking.cosines(catalogue, vectors.similarities(catalogue.shelf_id, vector))
    except EmbedderError as error:
        logger.warning("Recalled by keywords alone. %s", error)
    return None, np.full(len(catalogue), np.nan)
