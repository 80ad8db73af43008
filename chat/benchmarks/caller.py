"""A person who uses a throwaway site through its API."""

import asyncio
import json
from dataclasses import dataclass
from typing import Any

from chat.benchmarks.model import call, timed_stream
from chat.benchmarks.site import Site


@dataclass
class ApiClient:
    port: int
    key: str
    agent: str = ""

    @classmethod
    async def new(cls, site: Site, name: str, **agent: str) -> "ApiClient":
        caller = cls(site.port, site.person(name))
        caller.agent = (await caller.api("agents/", {"name": "Pip", "prompt": "Be helpful.", **agent}))["id"]
        return caller

    async def api(self, path: str, body: dict[str, Any] | None = None) -> Any:
        return json.loads(await call(self.port, f"/api/v1/{path}", self.key, body))

    async def new_chat(self, **fields: Any) -> str:
        """Starts a conversation, and returns the address that its messages go to."""
        conversation = await self.api("conversations/", {"agent": self.agent, **fields})
        return f"/api/v1/conversations/{conversation['id']}/messages/"

    async def say(self, chat: str, content: str) -> tuple[float, int]:
        return await timed_stream(self.port, chat, self.key, {"content": content, "stream": True})

    async def wait_for_worker(self) -> None:
        while (await self.api("me/"))["pending_jobs"]:
            await asyncio.sleep(0.2)
