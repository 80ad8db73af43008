"""The models that a server says it has."""

from dataclasses import dataclass
from typing import Any

from multimind.llm import transport
from multimind.llm.models import MAX_CONTEXT_TOKENS, MIN_CONTEXT_TOKENS, NAME_LENGTH
from multimind.llm.servers import Server


@dataclass(frozen=True)
class Listing:
    name: str
    context_tokens: int | None
    sees_pictures: bool


async def list_models(server: Server) -> list[Listing]:
    rows = {row["id"]: row for row in await transport.fetch_rows(server, "/models") if _is_name(row.get("id"))}
    return [Listing(name, _context_tokens(rows[name]), _sees_pictures(rows[name])) for name in sorted(rows)]


def _is_name(name: Any) -> bool:
    return isinstance(name, str) and name.isprintable() and 0 < len(name) <= NAME_LENGTH


def _context_tokens(row: dict[str, Any]) -> int | None:
    match row:
        # As OpenRouter, vLLM and llama.cpp put it.
        case {"context_length": int(size)} | {"max_model_len": int(size)} | {"meta": {"n_ctx": int(size)}}:
            return size if MIN_CONTEXT_TOKENS <= size <= MAX_CONTEXT_TOKENS else None
    return None


def _sees_pictures(row: dict[str, Any]) -> bool:
    match row:
        case {"architecture": {"input_modalities": [*kinds]}}:
            return "image" in kinds
    return False
