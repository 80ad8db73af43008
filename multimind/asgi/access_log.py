"""A line per request. It names the route's pattern, because a path or query may hold a token or someone's words."""

import logging
import time
from dataclasses import dataclass
from http import HTTPMethod

from django.conf import settings
from django.urls import Resolver404, resolve

from multimind.asgi.protocol import Application, Message, Receive, Scope, Send

logger = logging.getLogger("multimind.access")

CLIENT_LEFT = 499


@dataclass
class AccessLog:
    application: Application

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not logger.isEnabledFor(logging.INFO):
            return await self.application(scope, receive, send)
        started, status = time.perf_counter(), CLIENT_LEFT

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self.application(scope, receive, send_noting_status)
        finally:
            fields = {
                "method": scope["method"] if scope["method"] in HTTPMethod.__members__ else "?",
                "route": _route(scope["path"]),
                "status": status,
                "milliseconds": round((time.perf_counter() - started) * 1000),
            }
            logger.info("%s %s %s %s ms", *fields.values(), extra={"fields": fields})


def _route(path: str) -> str:
    try:
        return f"/{resolve(path).route}"
    except Resolver404:
        return settings.STATIC_URL if path.startswith(settings.STATIC_URL) else "?"
