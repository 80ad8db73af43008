"""Turns text into vectors, with the model that `MULTIMIND_EMBEDDING_MODEL` names."""

import logging
from functools import cache

from django.conf import settings

from multimind.llm.embedders.base import Embedder, EmbedderError, Span
from multimind.llm.embedders.local import LocalEmbedder

__all__ = ["Embedder", "EmbedderError", "Span", "current", "fetch", "warm_up"]

PROVIDER_PREFIX = "provider:"

logger = logging.getLogger(__name__)


def current() -> Embedder:
    return _embedder(settings.EMBEDDING_MODEL)


@cache
def _embedder(name: str) -> Embedder:
    return LocalEmbedder(name)


def fetch() -> None:
    """Downloads and converts the model, with progress on stderr, unless that is done. Raises `EmbedderError`."""
    current().fetch()


def warm_up() -> None:
    """Loads a fetched model, so that the first message does not wait for it."""
    try:
        current().warm_up()
    except EmbedderError as error:
        logger.warning("Recall goes by keywords alone for now. %s", error)
