"""The models that a server says it has."""

import asyncio
import json
import threading
import time
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from multimind.database import loop
from multimind.llm import transport
from multimind.llm.errors import ModelError
from multimind.llm.models import MAX_CONTEXT_TOKENS, MIN_CONTEXT_TOKENS, NAME_LENGTH
from multimind.llm.prices import UNKNOWN, Prices, listed_in
from multimind.llm.servers import Server, preset_for

FIRST_WAIT_SECONDS = 3
PATIENCE_SECONDS = 30
FRESH_SECONDS = 60  # a local server can be restarted with another window at any time


@dataclass(frozen=True)
class Listing:
    name: str
    context_tokens: int | None
    sees_pictures: bool
    forwarded: bool = False
    prices: Prices = UNKNOWN


def is_cloud_name(model: str) -> bool:
    """Whether it is named as Ollama names the models that it runs at ollama.com."""
    return model.endswith((":cloud", "-cloud"))


async def list_models(server: Server) -> list[Listing]:
    preset = preset_for(server.base_url)
    listed = await transport.fetch_rows(server, preset.models_path)
    rows = {row["id"].removeprefix(preset.model_prefix): row for row in listed if _is_name(row.get("id"))}
    # Only routes of their own tell what window Ollama and LM Studio loaded a model with, and where Ollama runs it.
    for path in filter(None, [preset.loaded_models_path, "/api/tags" if server.is_local else ""]):
        for name, row in (await _native_list(server, path)).items():
            if name in rows:
                rows[name] |= row
    return [_listing(name, row) for name, row in sorted(rows.items())]


def _listing(name: str, row: dict[str, Any]) -> Listing:
    is_forwarded = bool(row.get("remote_host")) or is_cloud_name(name)
    return Listing(name, _context_tokens(row), _sees_pictures(row), is_forwarded, listed_in(row))


async def _native_list(server: Server, path: str) -> dict[str, dict[str, Any]]:
    root = replace(server, base_url=server.base_url.rstrip("/").removesuffix("/v1"))
    with suppress(ModelError, ValueError, TypeError, AttributeError):
        answer = json.loads(b"".join([data async for data in transport.receive(root, path)]))
        return {row.get("id") or row.get("name"): row for row in answer.get("models") or answer.get("data")}
    return {}


def _is_name(name: Any) -> bool:
    return isinstance(name, str) and name.isprintable() and 0 < len(name) <= NAME_LENGTH


def _context_tokens(row: dict[str, Any]) -> int | None:
    match row:
        case (
            {"context_length": int(size)}  # OpenRouter, Ollama
            | {"max_model_len": int(size)}  # vLLM
            | {"meta": {"n_ctx": int(size)}}  # llama.cpp
            | {"loaded_context_length": int(size)}  # LM Studio
            | {"context_window": int(size)}  # Groq
            | {"max_input_tokens": int(size)}  # Anthropic
        ):
            return size if MIN_CONTEXT_TOKENS <= size <= MAX_CONTEXT_TOKENS else None
    return None


def _sees_pictures(row: dict[str, Any]) -> bool:
    match row:
        case {"architecture": {"input_modalities": [*kinds]}}:
            return "image" in kinds
        case {"capabilities": {"vision": True}} | {"type": "vlm"}:
            return True
        case {"capabilities": {"image_input": {"supported": bool(sees)}}}:
            return sees
    return False


@dataclass
class Discovery:
    """The listing of the environment's model, read again once it is stale. The console's models keep theirs in rows."""

    server: Server
    model: str
    listing: Listing | None = None
    asked_at: float = 0
    first_answer_by: float = 0
    asking: Future | None = None

    async def ask(self) -> None:
        with suppress(ModelError, TimeoutError):
            listings = await asyncio.wait_for(list_models(self.server), PATIENCE_SECONDS)
            named = [listing for listing in listings if listing.name in (self.model, f"{self.model}:latest")]
            # llama.cpp answers to any name with its one model.
            for listing in named or (listings if len(listings) == 1 else []):
                # Ollama and LM Studio give a window only while the model is loaded.
                if listing.context_tokens or not self.listing:
                    self.listing = listing


_discovery = cache(Discovery)
_starting = threading.Lock()


def listing_of(server: Server, model: str) -> Listing | None:
    """The model as its server last listed it. Only a process's first calls wait for the server, and briefly."""
    transport.warm_up()  # or loading the SDK would use up the wait
    with _starting:
        known, now = _discovery(server, model), time.monotonic()
        if not known.asking or now - known.asked_at > FRESH_SECONDS:
            known.first_answer_by = known.first_answer_by or now + FIRST_WAIT_SECONDS
            known.asking, known.asked_at = loop.spawn(known.ask()), now
        asking = known.asking
    wait([asking], max(0, known.first_answer_by - now))
    return known.listing


def forget() -> None:
    _discovery.cache_clear()
