"""What a request passes through before it reaches Django."""

import io
import logging
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from http import HTTPMethod
from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.core.handlers.asgi import ASGIRequest
from django.http import JsonResponse
from django.urls import Resolver404, resolve
from django.utils import translation
from django.utils.translation import gettext as _

from multimind.accounts.keys import key_use
from multimind.database.loop import in_database
from multimind.web.bearer import secret_in

# ASGI's shapes, loose enough for a wrapper that passes on whatever it gets.
Scope = dict[str, Any]
Message = Mapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Any, Any, Any], Awaitable[None]]

logger = logging.getLogger("multimind.access")

CLIENT_LEFT = 499

MIB = 2**20
MAX_BODY_BYTES = 16 * MIB
MAX_MULTIPART_BYTES = 64 * MIB
MAX_IMPORT_BYTES = 2048 * MIB
IMPORT_PATHS = ("/api/v1/imports/", "/imports/")
MAX_MESSAGE_BYTES = settings.DATA_UPLOAD_MAX_NUMBER_FILES * settings.MAX_ATTACHMENT_BYTES + 2 * MIB  # and its text
MESSAGE_PATH = re.compile(r"/api/v1/conversations/[^/]+/messages/|/chat/.+/send/")


@dataclass
class AccessLog:
    """Logs a line per request. It names the route's pattern, since a path may hold a token or someone's words."""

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


@dataclass
class BodyLimit:
    """Refuses oversized requests at the door. Django reads a whole body to disk before any view can object."""

    application: Application

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.application(scope, receive, send)
        headers = dict(scope["headers"])
        limit = _limit(scope["path"], headers.get(b"content-type", b""))
        declared = int(headers.get(b"content-length", 0))
        if declared > limit:
            return await _refuse(scope, send, limit)
        may_be_huge = limit > MAX_MULTIPART_BYTES and (
            declared > MAX_MULTIPART_BYTES or b"transfer-encoding" in headers
        )
        if may_be_huge and not await in_database(_is_from_a_person, _unread(scope)):
            return await _answer(scope, send, 401, lambda: _("Sign in, or send a valid API key, and try again."))
        received = 0

        async def receive_within_limit() -> Message:
            """Cuts off a body that declared no length. Told of a disconnection, Django drops it without answering."""
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received <= limit:
                return message
            await _refuse(scope, send, limit)
            return {"type": "http.disconnect"}

        await self.application(scope, receive_within_limit, send)


def _limit(path: str, content_type: bytes) -> int:
    if path in IMPORT_PATHS:
        return MAX_IMPORT_BYTES
    if not content_type.lower().startswith(b"multipart/"):
        return MAX_BODY_BYTES
    return MAX_MESSAGE_BYTES if MESSAGE_PATH.fullmatch(path) else MAX_MULTIPART_BYTES


def _unread(scope: Scope) -> ASGIRequest:
    return ASGIRequest(scope, io.BytesIO())


def _is_from_a_person(request: ASGIRequest) -> bool:
    """Whether it has a key or a session, so that a stranger cannot fill the disk. The view checks properly."""
    if (secret := secret_in(request.headers)) is not None:
        return bool(key_use(secret))
    return SESSION_KEY in SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))


async def _refuse(scope: Scope, send: Send, limit: int) -> None:
    size = {"size": limit // MIB}
    await _answer(scope, send, 413, lambda: _("The request is too large. The limit is %(size)d MiB.") % size)


async def _answer(scope: Scope, send: Send, status: int, detail: Callable[[], str]) -> None:
    with translation.override(translation.get_language_from_request(_unread(scope))):
        body = JsonResponse({"detail": detail()}).content
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
