"""Embeddings from a provider."""

import math
from typing import Any
from urllib.parse import urlsplit

from django.utils.translation import gettext_lazy as _

from multimind.database import loop
from multimind.llm import failures, transport
from multimind.llm.errors import ModelError
from multimind.llm.models import ChatModel
from multimind.llm.targets import Server, environment_target, server_of

BATCH_SIZE = 10  # DashScope's cap, the lowest known


def embedding_target() -> Server:
    """The default provider: its `provider` (the name), `base_url`, `api_key` and `is_local`."""
    if default := ChatModel.objects.offered().filter(is_default=True).first():
        return server_of(default.provider)
    if configured := environment_target():
        return configured
    raise ModelError(_("Memory is set to use a provider's embeddings, but there is no provider. Add one."))


def embed(base_url: str, api_key: str, model: str, texts: list[str], *, is_local: bool = False) -> list[list[float]]:
    """One vector for each text, in order, of whatever length the server makes them."""
    server = Server(provider=urlsplit(base_url).hostname or "", base_url=base_url, api_key=api_key, is_local=is_local)
    return loop.wait(_embed(server, model, texts))


async def _embed(server: Server, model: str, texts: list[str]) -> list[list[float]]:
    vectors: list[Any] = []
    for start in range(0, len(texts), BATCH_SIZE):
        batch = [text or " " for text in texts[start : start + BATCH_SIZE]]  # OpenAI refuses empty strings
        body = {"model": model, "input": batch, "encoding_format": "float"}
        rows = await transport.fetch_rows(server, "/embeddings", body)
        rows.sort(key=lambda row: index if isinstance(index := row.get("index"), int) else 0)
        vectors += [row.get("embedding") for row in rows]
        if len(rows) != len(batch) or not all(_is_like(vectors[0], vector) for vector in vectors[start:]):
            raise ModelError(failures.UNREADABLE, provider=server.provider)
    return vectors


def _is_like(first: Any, vector: Any) -> bool:
    if not isinstance(vector, list) or not vector or len(vector) != len(first):
        return False
    return all(isinstance(number, int | float) and math.isfinite(number) for number in vector)
