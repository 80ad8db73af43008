"""HTTP to model servers. Everything here runs on the background loop, which owns the connections."""

import asyncio
import json
import os
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from functools import lru_cache, partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

from multimind.llm import failures
from multimind.llm.errors import ModelError, Unavailable
from multimind.llm.servers import LOOPBACK, Protocol, Server, preset_for

if TYPE_CHECKING:
    from openai import AsyncOpenAI

T = TypeVar("T")

CONNECT_SECONDS = 10
SILENCE_SECONDS = 180  # a local model says nothing while it reads a long prompt
WHOLE_CALL_SECONDS = 900
RETRY_PAUSES = (0.5, 1.5, 4.0)
LONGEST_PAUSE_SECONDS = 20
MAX_ANSWER_BYTES = 64 * 2**20


def warm_up() -> None:
    """Loads the SDK, which takes about a second, so that the first reply does not wait for it."""
    import_module("openai")


@lru_cache(maxsize=32)
def _client(base_url: str, is_local: bool) -> "AsyncOpenAI":
    """A pool of connections. It is given no key, so that one which a person removes is not kept here."""
    import httpx2
    import openai  # here, so that a process which calls no model never pays for it

    # Text for a local server never goes through the machine's proxy. A transport of our own ignores it.
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=20)
    direct = is_local or urlsplit(base_url).hostname in LOOPBACK
    transport = httpx2.AsyncHTTPTransport(limits=limits) if direct else None
    # The SDK adds headers from OPENAI_* variables that were meant for another server.
    foreign = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
    headers: Any = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *foreign], openai.omit)
    return openai.AsyncOpenAI(
        base_url=base_url,
        api_key="none",
        default_headers=headers,
        max_retries=0,
        http_client=httpx2.AsyncClient(limits=limits, transport=transport),
    )


async def receive(
    server: Server, path: str, body: dict[str, Any] | None = None, files: dict[str, Any] | None = None
) -> AsyncGenerator[bytes, None]:
    """The bytes of a successful answer as they arrive. The SDK's own parsing costs too much for each word."""
    import httpx2
    import openai

    clock = asyncio.get_running_loop().time
    deadline, size = clock() + WHOLE_CALL_SECONDS, 0
    client = _client(server.base_url, server.is_local)
    options: Any = {"timeout": httpx2.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS)}
    options["headers"] = {"Authorization": f"Bearer {server.api_key or 'none'}"}
    if preset_for(server.base_url).protocol == Protocol.ANTHROPIC:
        key = {"Authorization": openai.omit, "x-api-key": server.api_key}
        options["headers"] = key | {"anthropic-version": "2023-06-01"}
    try:
        raw: dict[str, Any] = {"cast_to": httpx2.Response, "options": options, "stream": True}
        if files:
            raw["files"], options["headers"]["Content-Type"] = files, "multipart/form-data"
        response = await (client.get(path, **raw) if body is None else client.post(path, body=body, **raw))
        async with aclosing(response):
            async for data in response.aiter_bytes():
                size += len(data)
                if clock() > deadline or size > MAX_ANSWER_BYTES:
                    raise ModelError(failures.TOO_SLOW, provider=server.provider)
                yield data
    # `from None` throughout: the SDK's errors quote the provider, who may quote the prompt.
    except openai.APIStatusError as error:
        failure = failures.from_answer(server, error.status_code, error.body)
        if isinstance(failure, Unavailable):
            with suppress(ValueError):
                failure.retry_after = float(error.response.headers.get("retry-after", 0))
        raise failure from None
    except (openai.APIConnectionError, httpx2.HTTPError) as error:
        if isinstance(error, httpx2.ReadTimeout) or isinstance(error.__cause__, httpx2.ReadTimeout):
            raise ModelError(failures.SILENT, provider=server.provider) from None
        raise Unavailable(failures.INTERRUPTED if size else failures.UNREACHABLE, provider=server.provider) from None


async def pause_or_raise(error: Unavailable, retries: int) -> None:
    """Waits before another try, unless there have been enough or the provider asks for too long."""
    if retries >= len(RETRY_PAUSES) or error.retry_after > LONGEST_PAUSE_SECONDS:
        raise error
    await asyncio.sleep(max(RETRY_PAUSES[retries], error.retry_after))


async def fetch(
    server: Server, path: str, body: dict[str, Any] | None = None, files: dict[str, Any] | None = None
) -> bytes:
    """A whole answer. With `files`, the request is a form."""
    return await _patiently(lambda content: content, server, path, body, files)


async def fetch_rows(server: Server, path: str, body: dict[str, Any] | None = None) -> list[dict[str, Any]]:
    """The `data` of a list, as /models and /embeddings answer."""
    return await _patiently(partial(_rows, server), server, path, body)


async def _patiently(read: Callable[[bytes], T], *request: Any) -> T:
    retries = 0
    while True:
        try:
            return read(b"".join([data async for data in receive(*request)]))
        except Unavailable as error:
            await pause_or_raise(error, retries)
            retries += 1


def _rows(server: Server, content: bytes) -> list[dict[str, Any]]:
    with suppress(ValueError):
        match json.loads(content):
            case {"error": error} if error:
                raise failures.from_answer(server, 200, error)
            case {"data": [*rows]} | [*rows] if all(isinstance(row, dict) for row in rows):
                return rows
    raise ModelError(failures.UNREADABLE, provider=server.provider)
