"""Talking to an MCP server, over streamable HTTP, the older SSE transport or stdio."""

import asyncio
import os
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx2
from cryptography.fernet import InvalidToken
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError

from chat.outside.models import Connection
from chat.outside.servers import oauth, results
from chat.outside.servers.listing import Listing
from multimind.database.sealing import unseal
from multimind.errors import OutsideError
from multimind.llm.servers import LOOPBACK
from multimind.text import excerpt, storable

T = TypeVar("T")

CONNECT_SECONDS = 10
CLOSE_SECONDS = 5
LIST_SECONDS = 30
CALL_SECONDS = 120
MAX_ANSWER_BYTES = 8 * 2**20
MAX_TOOLS = 500
MAX_TOOL_NAME = 128
MAX_DESCRIPTION = 1024
MAX_SCHEMA_CHARACTERS = 30_000
PROCESSES_PER_COMMAND = 8
NOT_STREAMABLE = (400, 404, 405)  # the answers after which the protocol has a client try the older transport

_processes: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(PROCESSES_PER_COMMAND))


class Session:
    """One person's session with a server. What it returns and raises is free of their token, even if repeated."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._server = connection, connection.server
        self._secrets: set[str] = set()
        self._status = 0  # of the last answer to a message
        self._ready, self._closing = asyncio.Event(), asyncio.Event()
        self._holder: asyncio.Task | None = None
        self._failure: Exception = ConnectionError()  # why the holder ended
        self._client: Client
        self.has_state = not self._server.url  # whether the server can remember anything from call to call

    @property
    def has_ended(self) -> bool:
        return self._closing.is_set() or bool(self._holder and self._holder.done())

    async def tools(self) -> Listing:
        return await self._when_open(self._tools, min(LIST_SECONDS, CALL_SECONDS))

    async def call(self, name: str, arguments: dict[str, Any]) -> str:
        result = await self._when_open(lambda: self._client.call_tool(name, arguments), CALL_SECONDS)
        if result.is_error:
            raise self._refused(results.text_of(result))
        return self._clean(results.text_of(result))

    async def close(self) -> None:
        """Tells the server that the session is over, or ends its process."""
        self._closing.set()
        if self._holder:
            await asyncio.wait([self._holder], timeout=CLOSE_SECONDS if self._ready.is_set() else 0)
            self._holder.cancel()

    async def _when_open(self, work: Callable[[], Awaitable[T]], seconds: float) -> T:
        """Connects if need be, and does the work. Whatever goes wrong is raised as an `OutsideError`."""

        async def once_ready() -> T:
            await self._ready.wait()
            return await work()

        holder = self._holder = self._holder or asyncio.create_task(self._hold())
        working = asyncio.create_task(once_ready())
        try:
            async with asyncio.timeout(seconds):
                await asyncio.wait([working, holder], return_when=asyncio.FIRST_COMPLETED)
            if working.done() and not isinstance(working.exception(), ConnectionClosedError):
                return working.result()
            await self.close()
            raise self._failure
        except Exception as error:
            raise self._explained(error, seconds) from None
        finally:
            working.cancel()

    async def _hold(self) -> None:
        """Keeps the connection open, in a task of its own: the SDK must be entered and left in the same one."""
        for transport_for in (self._streamable, self._sse) if self._server.url else (self._process,):
            try:
                async with AsyncExitStack() as stack:
                    client = Client(await transport_for(stack), validate_tool_results=False)
                    self._client = await stack.enter_async_context(client)
                    self._ready.set()
                    await self._closing.wait()
            except Exception as error:  # the SDK passes on what its transports and validators raise, in nested groups
                self._failure = error
            if self._ready.is_set() or self._status not in NOT_STREAMABLE:
                return

    async def _tools(self) -> Listing:
        listed: list[types.Tool] = []
        cursor = None
        while len(listed) < MAX_TOOLS:
            page = await self._client.list_tools(cursor=cursor, cache_mode="bypass")
            listed += page.tools
            if not (page.tools and (cursor := page.next_cursor)):
                break
        usable = (
            t for t in listed if len(t.name) <= MAX_TOOL_NAME and len(str(t.input_schema)) <= MAX_SCHEMA_CHARACTERS
        )
        described = {
            tool.name: {
                "name": tool.name,
                "description": excerpt(self._clean(tool.description or tool.title or ""), [], MAX_DESCRIPTION),
                "schema": {"properties": {}} | tool.input_schema,
            }
            for tool in usable
        }
        return self._clean(list(described.values())[:MAX_TOOLS])

    async def _streamable(self, stack: AsyncExitStack) -> Any:
        return streamable_http_client(self._server.url, http_client=await stack.enter_async_context(self._http()))

    async def _sse(self, stack: AsyncExitStack) -> Any:
        """The protocol's older transport."""
        self.has_state = True
        return sse_client(
            self._server.url, httpx_client_factory=lambda *_, **__: self._http(), max_sse_event_size=MAX_ANSWER_BYTES
        )

    def _http(self) -> httpx2.AsyncClient:
        server, token = self._server, self._token()
        return httpx2.AsyncClient(
            headers={"Accept-Encoding": "identity"} | ({"Authorization": f"Bearer {token}"} if token else {}),
            auth=oauth.auth_for(self._connection) if self._connection.signed_in else None,
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            trust_env=not (server.is_local or urlsplit(server.url).hostname in LOOPBACK),  # and so the proxy
            event_hooks={"response": [self._answered]},
        )

    async def _answered(self, response: httpx2.Response) -> None:
        self._secrets.add(response.request.headers.get("Authorization", "").removeprefix("Bearer "))
        self.has_state |= "Mcp-Session-Id" in response.headers
        if response.request.method == "POST":
            self._status = response.status_code
            response.stream = _Capped(response.stream, self._server.name)

    async def _process(self, stack: AsyncExitStack) -> Any:
        """Starts the operator's command. Of the site's environment it gets only the basics, such as PATH."""
        if not (command := self._server.command):
            raise FileNotFoundError
        env = dict(command.get("env", {}))
        if (variable := command.get("tokenVariable")) and (token := self._token()):
            env[variable] = token
        await stack.enter_async_context(_processes[self._server.name])
        given = {"command": command["command"], "args": command.get("args", []), "cwd": command.get("cwd") or None}
        unlogged = stack.enter_context(Path(os.devnull).open("w"))  # noqa: SIM115 (what it prints may quote a call)
        return stdio_client(StdioServerParameters(**given, env=env), errlog=unlogged)

    def _token(self) -> str:
        self._secrets.add(token := unseal(self._connection.sealed_token))
        return token

    def _clean(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._clean(key): self._clean(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._clean(item) for item in value]
        if not isinstance(value, str):
            return value
        value = storable(value)
        for secret in filter(None, self._secrets):
            value = value.replace(secret, "[token]")
        return value

    def _refused(self, reason: str) -> OutsideError:
        words = {"server": self._server.name, "reason": excerpt(self._clean(reason), [], 1000)}
        return OutsideError(_("%(server)s answered with an error: %(reason)s") % words)

    def _explained(self, error: BaseException, seconds: float) -> ValidationError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, ValidationError):
            return error
        if isinstance(error, TimeoutError):
            message = _("%(server)s did not answer within %(seconds)d seconds.")
        elif isinstance(error, AuthorizationRequiredError | InvalidToken) or self._status in (401, 403):
            message = _("%(server)s needs a valid token or sign-in. Give it one on the agent's Tools page.")
        elif isinstance(error, OAuthError):
            message = _("Your sign-in to %(server)s could not be renewed. Try later, or sign in again.")
        elif isinstance(error, httpx2.TransportError | ConnectionClosedError | OSError):
            message = _("%(server)s could not be reached. Try later, or tell an administrator.")
        elif self._status == 429 or self._status >= 500:
            message = _("%(server)s is busy or broken (HTTP %(status)d). Try later.")
        elif isinstance(error, MCPError) and self._ready.is_set():
            return self._refused(error.message)
        else:
            message = _("%(server)s does not answer as an MCP server. An administrator should check its settings.")
        return OutsideError(message % {"server": self._server.name, "seconds": seconds, "status": self._status})


class _Capped(httpx2.AsyncByteStream):
    """Ends an answer that is too large, which the SDK would hold whole."""

    def __init__(self, stream: Any, server_name: str) -> None:
        self._stream, self._server_name = stream, server_name

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for piece in self._stream:
            if (size := size + len(piece)) > MAX_ANSWER_BYTES:
                words = {"server": self._server_name, "limit": MAX_ANSWER_BYTES // 2**20}
                raise OutsideError(_("%(server)s answered with more than %(limit)d MB.") % words)
            yield piece

    async def aclose(self) -> None:
        await self._stream.aclose()


async def list_tools(connection: Connection) -> Listing:
    session = Session(connection)
    try:
        return await session.tools()
    finally:
        await session.close()
