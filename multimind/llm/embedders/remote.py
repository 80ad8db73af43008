"""The default provider's embeddings."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from django.utils.functional import cached_property

from multimind.database import loop
from multimind.llm import failures, transport
from multimind.llm.embedders.base import Embedder, EmbedderError, Span, TextRefused, unit, windows
from multimind.llm.errors import ContextOverflow, ModelError, Rejected
from multimind.llm.models import ChatModel
from multimind.llm.targets import Server, environment_target, server_of

# The provider's tokenizer is unknown. Pieces of three bytes are a Chinese character or less than an English
# token, so this many stay within the 512 tokens that small models read.
WINDOW = 400
BYTES_PER_TOKEN = 3
QUERY_SECONDS = 4
BATCH_SIZE = 10  # DashScope's cap, the lowest known

# Given the server, the model and the texts, it records the request and returns what to send, or raises `EmbedderError`.
Disclose = Callable[[Server, str, list[str]], list[str]]


def default_server() -> Server | None:
    """The default provider, if there is one that can be used."""
    with suppress(ModelError):
        default = ChatModel.objects.offered().filter(is_default=True).first()
        return server_of(default.provider) if default else environment_target()
    return None


class RemoteEmbedder(Embedder):
    """Embeds through a provider.

    Made for one use. It looks the provider up once, so the one that `is_local` describes is the one called.
    """

    def __init__(self, model: str, disclose: Disclose | None) -> None:
        self._model, self._disclose = model, disclose

    @cached_property
    def _server(self) -> Server | None:
        return default_server()

    @cached_property
    def name(self) -> str:  # type: ignore[override]
        return f"{self._model}@{self._server and self._server.base_url}"

    @property
    def is_local(self) -> bool:
        return bool(self._server and self._server.is_local)

    def split(self, text: str) -> list[Span]:
        tokens = np.cumsum([len(character.encode()) for character in text]) // BYTES_PER_TOKEN
        return windows(np.flatnonzero(np.diff(tokens, prepend=-1)).tolist(), len(text), WINDOW)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        return self._call(list(texts), patience=None)

    def embed_query(self, text: str) -> np.ndarray:
        return self._call([text[slice(*self.split(text)[0])]], patience=QUERY_SECONDS)[0]

    def _call(self, texts: list[str], patience: float | None) -> np.ndarray:
        if (server := self._server) is None:
            raise EmbedderError("MULTIMIND_EMBEDDING_MODEL names a provider's model, but no provider is usable.")
        if not self._disclose:
            raise EmbedderError("Nothing goes to a provider's embedder without a record.")
        texts = self._disclose(server, self._model, texts)
        call = loop.spawn(embed(server, self._model, texts))
        try:
            return unit(np.array(call.result(patience))).astype(np.float32)
        except TimeoutError:
            call.cancel()
            raise EmbedderError(f"{server.provider} took more than {patience} seconds to embed a query.") from None
        except (Rejected, ContextOverflow) as error:
            raise TextRefused(str(error)) from None
        except ModelError as error:
            raise EmbedderError(str(error)) from None


async def embed(server: Server, model: str, texts: list[str]) -> list[list[float]]:
    """One vector for each text, in order, of whatever length the server makes them."""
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
