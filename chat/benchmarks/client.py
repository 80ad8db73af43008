"""A person who uses a throwaway site through its API, on bare sockets so that it takes little of the machine."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from typing import Any

from chat.benchmarks.model import WORD
from chat.benchmarks.site import Site

JSON = "application/json"


@dataclass
class ApiClient:
    port: int
    key: str = ""
    agent: str = ""

    @classmethod
    async def new(cls, site: Site, name: str, **agent: str) -> "ApiClient":
        client = cls(site.port, site.run("createuser", name, "--api-key"))
        client.agent = (await client.api("agents/", {"name": "Pip", "prompt": "Be helpful.", **agent}))["id"]
        return client

    async def api(self, path: str, body: dict[str, Any] | None = None) -> Any:
        method, data = ("GET", b"") if body is None else ("POST", json.dumps(body).encode())
        async with self._answer(method, f"/api/v1/{path}", data) as (_status, answer):
            return json.loads(await answer.read())

    async def status_of(self, method: str, path: str, data: bytes, media_type: str = JSON) -> int:
        async with self._answer(method, path, data, media_type) as (status, _answer):
            return status

    async def new_chat(self, **fields: Any) -> str:
        """Starts a conversation, and returns the address that its messages go to."""
        conversation = await self.api("conversations/", {"agent": self.agent, **fields})
        return f"/api/v1/conversations/{conversation['id']}/messages/"

    async def say(self, chat: str, content: str) -> tuple[float, int]:
        """The seconds until the reply's first word, and how many words came."""
        started, first, words = time.perf_counter(), float("inf"), 0
        data = json.dumps({"content": content, "stream": True}).encode()
        async with self._answer("POST", chat, data) as (_status, answer):
            async for line in answer:
                if b'"delta"' in line and (count := line.count(WORD.encode())):
                    first, words = min(first, time.perf_counter() - started), words + count
        return first, words

    async def wait_for_worker(self) -> None:
        while (await self.api("me/"))["pending_jobs"]:
            await asyncio.sleep(0.2)

    @asynccontextmanager
    async def _answer(
        self, method: str, path: str, data: bytes, media_type: str = JSON
    ) -> AsyncIterator[tuple[int, asyncio.StreamReader]]:
        """Sends a request, and gives the answer's status and body."""
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        head = (
            f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {self.key}\r\n"
            f"Content-Type: {media_type}\r\nContent-Length: {len(data)}\r\nConnection: close\r\n\r\n"
        )
        with closing(writer):
            writer.write(head.encode() + data)
            yield int((await reader.readuntil(b"\r\n\r\n")).split()[1]), reader
