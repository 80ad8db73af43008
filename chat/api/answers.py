"""Answering with a reply: once it is whole, or as it is written."""

from collections.abc import AsyncIterator
from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponseBase
from drf_spectacular.utils import OpenApiResponse
from rest_framework.response import Response

from chat.api.serializers import FailureSerializer, MessageSerializer
from chat.conversations import transcript
from chat.models import Message
from chat.turn.follow import Progress, follow, wait_for
from chat.turn.footnotes import add_footnotes
from multimind.accounts.models import User
from multimind.database.loop import in_database
from multimind.web import sse

RESPONSES = {
    (201, "application/json"): MessageSerializer,
    (201, "text/event-stream"): OpenApiResponse(
        str,
        'Each `data` holds `delta`, `reasoning` or `activity`, and the last one `message`. `{"reset": true}` means '
        "that the text so far is void.",
    ),
    502: FailureSerializer,
}


def serialized(reader: User, message_id: UUID) -> dict[str, Any] | None:
    message = transcript.shown(Message.objects.filter(pk=message_id)).first()
    return _data(reader, message) if message else None


def _data(reader: User, message: Message) -> dict[str, Any]:
    add_footnotes(reader, [message])
    return MessageSerializer(message, context={"reader": reader}).data


def answer(reader: User, message: Message, *, stream: bool = False, status: int = 201) -> HttpResponseBase:
    if stream:
        return sse.response(_events(reader, message.pk), status)
    saved = wait_for(message).saved
    if not (ended := _data(reader, saved) if saved else serialized(reader, message.pk)):
        raise Http404
    if ended["status"] == Message.Status.FAILED:
        return Response({"detail": ended["error"], "message": ended}, 502)
    return Response(ended, status)


async def _events(reader: User, message_id: UUID) -> AsyncIterator[bytes]:
    sent = Progress()
    async for now in follow(message_id):
        data: dict[str, Any] = {}
        if not now.text.startswith(sent.text):
            data["reset"], sent = True, Progress("", sent.reasoning)
        news = {
            "delta": now.text[len(sent.text) :],
            "reasoning": now.reasoning[len(sent.reasoning) :],
            "activity": now.activity if now.activity != sent.activity else "",
        }
        data |= {name: value for name, value in news.items() if value}
        yield sse.event(data) if data else sse.KEEP_ALIVE
        sent = now
    ended = _data(reader, sent.saved) if sent.saved else await in_database(serialized, reader, message_id)
    yield sse.event({"message": ended})
