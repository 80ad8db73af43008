"""A stand-in model, on bare sockets so that it takes little of the machine."""

import asyncio
import json
import re
from collections.abc import Mapping
from contextlib import closing, suppress

WORDS_PER_REPLY = 100
WORD = "wrd "


async def serve_model(port: int, pace: Mapping[str, float]) -> asyncio.Server:
    """Serves a fake model.

    It waits `pace["first"]` seconds for its first word, and `pace["next"]` for each further one.
    """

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

    return await asyncio.start_server(answer, "127.0.0.1", port, backlog=1024)
