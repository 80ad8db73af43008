"""Turns text into vectors, with the model that `MULTIMIND_EMBEDDING_MODEL` names."""

import logging
from functools import cache

from django.conf import settings

from multimind.llm.embedders.base import Embedder, EmbedderError, Span, TextRefused
from multimind.llm.embedders.local import LocalEmbedder
from multimind.llm.embedders.remote import Disclose, RemoteEmbedder

__all__ = ["Embedder", "EmbedderError", "Span", "TextRefused", "current", "fetch", "warm_up"]

PROVIDER_PREFIX = "provider:"

logger = logging.getLogger(__name__)
_local = cache(LocalEmbedder)


def current(disclose: Disclose | None = None) -> Embedder:
    """The site's embedder. A provider's sends nothing without `disclose`, which it calls before each request."""
    name = settings.EMBEDDING_MODEL
    if name.startswith(PROVIDER_PREFIX):
        return RemoteEmbedder(name.removeprefix(PROVIDER_PREFIX), disclose)
    return _local(name)


def fetch() -> None:
    """Downloads and converts the model, with progress on stderr, unless that is done. Raises `EmbedderError`."""
    current().fetch()


def warm_up() -> None:
    """Loads a fetched model, so that the first message does not wait for it."""
    try:
        current().warm_up()
    except EmbedderError as error:
        logger.warning("Recall goes by keywords alone for now. %s", error)
