"""Messages, and answering with a reply: once it is whole, or as it is written."""

from collections.abc import AsyncIterator, Callable
from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponse, HttpResponseBase
from drf_spectacular.utils import OpenApiResponse
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response

from chat.access import own_context, own_conversation, own_message, visible_message
from chat.api import serializers
from chat.callers import turns
from chat.conversations import branches, transcript
from chat.conversations.attachments import attachment_download, attachments_from
from chat.conversations.context import TurnContext
from chat.conversations.groups import would_hide
from chat.conversations.hiding import values_hidden
from chat.conversations.notices import notices_in
from chat.models import Message
from chat.prompt.sent import what_was_sent
from chat.turn.follow import Progress, follow, reply_stop, wait_for
from chat.turn.footnotes import add_footnotes
from multimind.accounts.models import User
from multimind.database.loop import in_database
from multimind.web import sse
from multimind.web.api import JSONParser
from multimind.web.idempotency import key_of
from multimind.web.routes import Route, Routes

RESPONSES = {
    (201, "application/json"): serializers.MessageSerializer,
    (201, "text/event-stream"): OpenApiResponse(
        str,
        'Each `data` holds `delta`, `reasoning` or `activity`, and the last one `message`. `{"reset": true}` means '
        "that the text so far is void.",
    ),
    502: serializers.FailureSerializer,
}


class ThreadRoutes(Routes):
    parser_classes = [JSONParser, MultiPartParser]

    @Route("GET", "<uuid:id>/messages/", lists=serializers.MessageSerializer)
    def branch(self, id: UUID) -> Response:
        """The current branch, oldest first, with its notices."""
        conversation = own_conversation(self.user, id)
        page = self.paginate_queryset(transcript.shown(conversation.messages.branch())) or []
        add_footnotes(self.user, page)
        notices = notices_in(TurnContext(self.user, conversation), page)
        items = [item for message in page for item in (notices.get(message.id), message) if item]
        shown = serializers.MessageSerializer(items, many=True, context={"reader": self.user})
        return self.get_paginated_response(shown.data)

    @Route("POST", "<uuid:id>/messages/", body=serializers.NewMessageSerializer, responses=RESPONSES, idempotent=True)
    def send(self, id: UUID) -> HttpResponseBase:
        """Send a message and get the reply. Where the agent answers only when named, it may be the message itself."""
        given = self.given
        context = own_context(self.user, id, given.pop("model_id"))
        stream, files = given.pop("stream"), attachments_from(given.pop("files", ()), self.user)
        newest = turns.message_send(context=context, files=files, key=key_of(self.request), **given)
        return _answer(self.user, newest, stream=stream)


class MessageRoutes(Routes):
    @Route("GET", "<uuid:id>/", answer=serializers.MessageWithSiblingsSerializer)
    def read(self, id: UUID) -> Response:
        """A message on any branch."""
        message = visible_message(self.user, id)
        more = {"siblings": branches.siblings([message])[id], "would_hide": would_hide(self.user, message)}
        return Response((_serialized(self.user, id) or {}) | more)

    @Route("GET", "<uuid:id>/events/", responses={(200, "text/event-stream"): RESPONSES[201, "text/event-stream"]})
    def follow(self, id: UUID) -> HttpResponseBase:
        """Follow a reply from its start, whichever process writes it."""
        return _answer(self.user, own_message(self.user, id), stream=True, status=200)

    @Route("POST", "<uuid:id>/edit/", body=serializers.ContentSerializer, responses=RESPONSES, idempotent=True)
    def edit(self, id: UUID) -> HttpResponseBase:
        """Start a new branch with other words. Editing a reply calls no model, and marks the new one as `edited`."""
        return self._branch_off(id, turns.message_edit)

    @Route("POST", "<uuid:id>/regenerate/", body=serializers.StreamSerializer, responses=RESPONSES, idempotent=True)
    def regenerate(self, id: UUID) -> HttpResponseBase:
        """Get a new reply in place of this one."""
        return self._branch_off(id, turns.reply_regenerate)

    @Route("POST", "<uuid:id>/continue/", body=serializers.StreamSerializer, responses=RESPONSES, idempotent=True)
    def extend(self, id: UUID) -> HttpResponseBase:
        """Get a new reply that starts with this one's text, and goes on from its end."""
        return self._branch_off(id, turns.reply_extend)

    @Route("POST", "<uuid:id>/stop/", answer=serializers.MessageSerializer)
    def stop(self, id: UUID) -> Response:
        """End a running reply, keeping its text."""
        reply_stop(message=own_message(self.user, id))
        return Response(_serialized(self.user, id))

    @Route("POST", "<uuid:id>/switch/")
    def switch(self, id: UUID) -> None:
        """Make the branch through this message the current one."""
        turns.branch_switch(user=self.user, message=visible_message(self.user, id))

    @Route("GET", "<uuid:id>/context/", answer=serializers.ContextSerializer)
    def sent(self, id: UUID) -> dict[str, Any]:
        """What was sent to the model for this reply, and what was left out for space."""
        reply = own_message(self.user, id)
        where = {name: reply.sent.get(name) for name in ("provider", "model")}
        hidden = values_hidden(reply.parent, reply.sent.get("hidden")) if reply.parent else []
        return {**where, "hidden": hidden, **what_was_sent(reply)}

    def _branch_off(self, id: UUID, service: Callable[..., Message]) -> HttpResponseBase:
        message, stream = own_message(self.user, id), self.given.pop("stream")
        newest = service(user=self.user, message=message, key=key_of(self.request), **self.given)
        return _answer(self.user, newest, stream=stream)


class AttachmentRoutes(Routes):
    @Route("GET", "<uuid:id>/", responses={(200, "*/*"): bytes})
    def download(self, id: UUID) -> HttpResponse:
        """An attached file."""
        return attachment_download(self.user, id)


def _serialized(reader: User, message_id: UUID) -> dict[str, Any] | None:
    message = transcript.shown(Message.objects.filter(pk=message_id)).first()
    return _data(reader, message) if message else None


def _data(reader: User, message: Message) -> dict[str, Any]:
    add_footnotes(reader, [message])
    return serializers.MessageSerializer(message, context={"reader": reader}).data


def _answer(reader: User, message: Message, *, stream: bool = False, status: int = 201) -> HttpResponseBase:
    if stream:
        return sse.response(_events(reader, message.pk), status)
    saved = wait_for(message).saved
    if not (ended := _data(reader, saved) if saved else _serialized(reader, message.pk)):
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
    ended = _data(reader, sent.saved) if sent.saved else await in_database(_serialized, reader, message_id)
    yield sse.event({"message": ended})
