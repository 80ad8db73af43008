"""HTTP to model servers. Everything here runs on the background loop, which owns the connections.

It uses aiohttp in place of OpenAI's SDK, which takes about three times the processor time for each streamed word.
"""

import asyncio
import atexit
import json
from collections.abc import AsyncGenerator, Coroutine
from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, TypeVar, cast
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from django.db import connection

from multimind import loop
from multimind.llm import failures
from multimind.llm.errors import ModelError, Unavailable
from multimind.llm.targets import Server

if TYPE_CHECKING:
    import aiohttp

T = TypeVar("T")

CONNECT_SECONDS = 10
SILENCE_SECONDS = 180  # a local model says nothing while it reads a long prompt
WHOLE_CALL_SECONDS = 900
RETRY_PAUSES = (0.5, 1.5, 4.0)
LONGEST_PAUSE_SECONDS = 20
MAX_ANSWER_BYTES = 64 * 2**20
MAX_ERROR_BYTES = 2**20


@cache
def _session() -> "aiohttp.ClientSession":
    import aiohttp  # here, so that a process which calls no model never pays for it

    session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), cookie_jar=aiohttp.DummyCookieJar())
    atexit.register(lambda: loop.spawn(session.close()).result(CONNECT_SECONDS))
    return session


@lru_cache(maxsize=64)
def _proxy(base_url: str, is_local: bool) -> str | None:
    """The machine's proxy for this server. Text for a local server never goes through one."""
    address = urlsplit(base_url)
    if is_local or address.hostname in ("localhost", "127.0.0.1", "::1") or proxy_bypass(address.netloc):
        return None
    return getproxies().get(address.scheme)


async def receive(server: Server, path: str, body: dict[str, Any] | None = None) -> AsyncGenerator[bytes, None]:
    """The bytes of a successful answer as they arrive."""
    import aiohttp

    clock = asyncio.get_running_loop().time
    deadline, size = clock() + WHOLE_CALL_SECONDS, 0
    request = _session().request(
        "GET" if body is None else "POST",
        server.base_url.rstrip("/") + path,
        json=body,
        headers={"Authorization": f"Bearer {server.api_key}"} if server.api_key else {},
        allow_redirects=False,
        proxy=_proxy(server.base_url, server.is_local),
        timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS, sock_read=SILENCE_SECONDS),
    )
    try:
        async with request as response:
            if response.status != 200:
                raise await _failure(server, response)
            while data := await _next_bytes(response.content):
                size += len(data)
                if clock() > deadline or size > MAX_ANSWER_BYTES:
                    raise ModelError(failures.TOO_SLOW, provider=server.provider)
                yield data
    # `from None`, because these errors carry the request's headers, and with them the key.
    except aiohttp.SocketTimeoutError:
        raise ModelError(failures.SILENT, provider=server.provider) from None
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, ValueError):
        raise Unavailable(failures.INTERRUPTED if size else failures.UNREACHABLE, provider=server.provider) from None


async def _next_bytes(content: "aiohttp.StreamReader") -> bytes:
    # Once a connection breaks, aiohttp raises ahead of the bytes that it has already received. Those are words.
    if error := content.exception():
        content.set_exception(cast("Exception", None))
        received = content.read_nowait()
        content.set_exception(error)
        if received:
            return received
    return await content.readany()


async def _failure(server: Server, response: "aiohttp.ClientResponse") -> ModelError:
    body = b""
    while len(body) < MAX_ERROR_BYTES and (data := await response.content.readany()):
        body += data
    said: Any = body.decode(errors="replace")
    with suppress(ValueError):
        said = json.loads(said)
    failure = failures.from_answer(server, response.status, said)
    if isinstance(failure, Unavailable):
        with suppress(ValueError):
            failure.retry_after = float(response.headers.get("Retry-After", 0))
    return failure


async def pause_or_raise(error: Unavailable, retries: int) -> None:
    """Waits before another try, unless there have been enough or the provider asks for too long."""
    if retries >= len(RETRY_PAUSES) or error.retry_after > LONGEST_PAUSE_SECONDS:
        raise error
    await asyncio.sleep(max(RETRY_PAUSES[retries], error.retry_after))


async def fetch_rows(server: Server, path: str, body: dict[str, Any] | None = None) -> list[dict[str, Any]]:
    """The `data` of a list, as /models and /embeddings answer."""
    retries = 0
    while True:
        try:
            return _rows(server, b"".join([data async for data in receive(server, path, body)]))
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


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    """Runs a call from synchronous code, whose database connection goes back to the pool meanwhile."""
    if not connection.in_atomic_block:
        connection.close()
    return loop.spawn(work).result()
