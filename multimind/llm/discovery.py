"""What the environment's provider says about its model. The console's models keep this in the database instead."""

import asyncio
import threading
import time
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from multimind.database import loop
from multimind.llm import transport
from multimind.llm.catalogue import Listing, list_models
from multimind.llm.errors import ModelError
from multimind.llm.servers import Server

FIRST_WAIT_SECONDS = 3
PATIENCE_SECONDS = 30
FRESH_SECONDS = 60  # a local server can be restarted with another window at any time


@dataclass
class Discovery:
    """One model's listing, read again in the background once it is stale."""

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
