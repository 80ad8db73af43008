"""Which of many tools suit a message, by meaning and by the words that they share."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from memory.index.terms import is_telling, terms
from multimind.llm import embedders

WORD_WEIGHT = 0.3  # of a word that no other tool has, beside a cosine
SUITS = 0.3
NEAR_BEST = 0.75
MAX_SUITING = 3
MESSAGE_CHARACTERS, TOOL_CHARACTERS = 1000, 300

logger = logging.getLogger(__name__)


def suiting(message: str, tools: Sequence[str]) -> list[int]:
    """The places of the few tools that the message calls for, best first. Each tool is its name and description."""
    message = message[:MESSAGE_CHARACTERS]
    if not (wanted := set(filter(is_telling, terms(message)))):  # small talk lies near anything
        return []
    texts = tuple(re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", tool[:TOOL_CHARACTERS]) for tool in tools)
    shared = [wanted.intersection(terms(text)) for text in texts]
    holders = Counter(term for held in shared for term in held)
    scores = _cosines(message, texts) + [sum(WORD_WEIGHT / holders[term] ** 0.5 for term in held) for held in shared]
    least = max(SUITS, NEAR_BEST * scores.max())
    return [int(place) for place in np.argsort(-scores, kind="stable")[:MAX_SUITING] if scores[place] >= least]


def _cosines(message: str, texts: tuple[str, ...]) -> np.ndarray:
    if (embedder := embedders.current()).is_local:
        try:
            return _vectors(embedder.key, texts) @ embedder.embed_query(message)
        except embedders.EmbedderError as error:
            logger.warning("Tools are chosen by keywords alone for now. %s", error)
    return np.zeros(len(texts))


@lru_cache(maxsize=32)
def _vectors(embedder_key: int, texts: tuple[str, ...]) -> np.ndarray:
    return embedders.current().embed(texts)
