"""A throwaway site, so that a benchmark touches no other, with a stand-in model and a client.

Those two work on bare sockets, so that they take little of the machine.
"""

import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

WORDS_PER_REPLY = 100
WORD = "wrd "

_MULTIMIND = [sys.executable, "-c", "from multimind.cli import main; main()"]

JSON = "application/json"


async def serve_model(pace: Mapping[str, float]) -> asyncio.Server:
    """Serves a fake model, which waits `pace["first"]` seconds for its first word and `pace["next"]` for others."""

    def event(delta: dict[str, str], finish_reason: str | None = None) -> bytes:
        return b"data: %s\n\n" % json.dumps({"choices": [{"delta": delta, "finish_reason": finish_reason}]}).encode()

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # A title may still be on its way when the benchmark ends, which cancels this.
        with closing(writer), suppress(ConnectionError, asyncio.IncompleteReadError, asyncio.CancelledError):
            length = re.search(rb"(?i)content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))
            await reader.readexactly(int(length[1]) if length else 0)
            await asyncio.sleep(pace["first"])
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n")
            for _ in range(WORDS_PER_REPLY):
                writer.write(event({"content": WORD}))
                await writer.drain()
                await asyncio.sleep(pace["next"])
            writer.write(event({}, "stop") + b"data: [DONE]\n\n")

    return await asyncio.start_server(answer, "127.0.0.1", 0, backlog=1024)


@dataclass
class Site:
    port: int
    model_port: int
    pid: int  # of `serve`
    environment: dict[str, str]

    def run(self, *arguments: str) -> str:
        """Runs a command on the site, and returns the last word that it printed."""
        return subprocess.check_output([*_MULTIMIND, *arguments], env=self.environment, text=True).split()[-1]


@asynccontextmanager
async def running_site(pace: Mapping[str, float]) -> AsyncIterator[Site]:
    """A new site, whose model is a stand-in with this `pace`."""
    async with AsyncExitStack() as stack:
        model = await stack.enter_async_context(await serve_model(pace))
        model_port = model.sockets[0].getsockname()[1]
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        Path(folder).chmod(0o711)
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("DATABASE_URL", "MULTIMIND_URL"))
        }
        environment = inherited | {
            "MULTIMIND_DATA_DIR": f"{folder}/data",
            "OPENAI_BASE_URL": f"http://127.0.0.1:{model_port}/v1",
            "MULTIMIND_MODEL": "benchmark",
        }
        command = [*_MULTIMIND, "serve", "--port", "0"]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as serve:
            try:
                announced = next(line for line in serve.stdout or () if "is running" in line)
                yield Site(int(announced.rpartition(":")[2]), model_port, serve.pid, environment)
            finally:
                serve.terminate()
                serve.communicate()


@dataclass
class ApiClient:
    """A person who uses the site through its API."""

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
