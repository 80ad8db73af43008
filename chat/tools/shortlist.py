"""Choosing among more outside tools than fit, by meaning and by the words that they share with the message.

Tools come first in a prompt, so a new choice makes the model server read everything again. The last reply's choice
therefore stands until a message calls for a tool that it lacks.
"""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from uuid import UUID

import numpy as np

from chat.models import Message
from chat.prompt.build import json_tokens
from chat.prompt.dialogue import Dialogue
from identities.budget import fitting
from memory.index.terms import is_telling, terms
from multimind.llm import embedders

MAX_OFFERED = 100  # providers take 128 tools at most
WORD_WEIGHT = 0.3  # of a word that no other tool has, beside a cosine
SUITS = 0.3
NEAR_BEST = 0.75
MAX_SUITING = 3
MESSAGE_CHARACTERS, TOOL_CHARACTERS = 1000, 300

logger = logging.getLogger(__name__)

Described = dict[str, Any]  # a tool in OpenAI's form


def shortlist(tools: list[Described], allowance: int, conversation_id: UUID, dialogue: Dialogue) -> list[Described]:
    """Those that fit in the allowance, in their own order."""
    sizes = [json_tokens(tool) for tool in tools]

    def fit(places: Sequence[int]) -> list[int]:
        return fitting(dict.fromkeys(places), sizes.__getitem__, allowance)[:MAX_OFFERED]

    everything = range(len(tools))
    if len(fit(everything)) == len(tools):
        return tools
    functions = [tool["function"] for tool in tools]
    wanted = fit(_suiting(dialogue.newest.words, [f"{each['name']} {each['description']}" for each in functions]))
    offered_last = _offered_last(conversation_id)
    held = fit([place for place in everything if functions[place]["name"] in offered_last])
    first = held if set(wanted[:1]) <= set(held) and held else [*wanted, *held]
    return [tools[place] for place in sorted(fit([*first, *everything]))]


def _offered_last(conversation_id: UUID) -> set[str]:
    replies = Message.objects.filter(conversation=conversation_id, current=True, sent__has_key="parts")
    parts = replies.order_by("position").values_list("sent__parts", flat=True).last() or ()
    return {name for part in parts if part["kind"] == "tools" for name in part["names"]}


def _suiting(message: str, tools: Sequence[str]) -> list[int]:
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
