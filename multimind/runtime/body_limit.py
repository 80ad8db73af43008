"""Refuses oversized requests at the door. Django reads a whole body to disk before any view can object."""

import io
from dataclasses import dataclass

from django.core.handlers.asgi import ASGIRequest
from django.http import JsonResponse
from django.utils import translation
from django.utils.translation import gettext as _

from multimind.runtime.asgi_types import Application, Message, Receive, Scope, Send

MIB = 2**20
MAX_BODY_BYTES = 16 * MIB
MAX_MULTIPART_BYTES = 64 * MIB
MAX_IMPORT_BYTES = 2048 * MIB
IMPORT_PATHS = ("/api/v1/imports/", "/imports/")


@dataclass
class BodyLimit:
    application: Application

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.application(scope, receive, send)
        headers = dict(scope["headers"])
        limit = _limit(scope["path"], headers.get(b"content-type", b""))
        if int(headers.get(b"content-length", 0)) > limit:
            return await _refuse(scope, send, limit)
        received = 0

        async def receive_within_limit() -> Message:
            """A chunked body declares no length. Told of a disconnection, Django drops it without answering."""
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
    return MAX_MULTIPART_BYTES if content_type.lower().startswith(b"multipart/") else MAX_BODY_BYTES


async def _refuse(scope: Scope, send: Send, limit: int) -> None:
    with translation.override(translation.get_language_from_request(ASGIRequest(scope, io.BytesIO()))):
        detail = _("The request is too large. The limit is %(size)d MiB.") % {"size": limit // MIB}
    body = JsonResponse({"detail": detail}).content
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": 413, "headers": headers})
    await send({"type": "http.response.body", "body": body})
