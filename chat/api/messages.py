from uuid import UUID

from django.http import HttpResponse, HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework.generics import GenericAPIView
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat.access import own_context, own_conversation, own_message, visible_message
from chat.api import serializers
from chat.api.answers import RESPONSES, answer, serialized
from chat.callers import turns
from chat.conversations import branches, transcript
from chat.conversations.attachments import attachment_download, attachments_from
from chat.conversations.citations import add_citations
from chat.conversations.context import TurnContext
from chat.conversations.group_notices import would_hide
from chat.conversations.offers import add_offers
from chat.prompt.hidden import parts_as_sent, values_hidden
from chat.prompt.sent import is_reworded
from chat.turn.follow import reply_stop
from multimind.web.api import JSONParser, caller, validated
from multimind.web.idempotency import IDEMPOTENCY_KEY, key_of
from multimind.web.pagination import Pagination


class Messages(GenericAPIView):
    parser_classes = [JSONParser, MultiPartParser]

    @extend_schema(responses=serializers.MessageSerializer(many=True))
    def get(self, request: Request, id: UUID) -> Response:
        """The current branch, oldest first, with its notices."""
        user, conversation, pagination = caller(request), own_conversation(request.user, id), Pagination()
        page = pagination.paginate_queryset(transcript.shown(conversation.messages.branch()), request)
        add_citations(user, page)
        add_offers(user, page)
        items = transcript.with_notices(TurnContext(user, conversation), page)
        return pagination.get_paginated_response(
            serializers.MessageSerializer(items, many=True, context={"reader": user}).data
        )

    @extend_schema(request=serializers.NewMessageSerializer, responses=RESPONSES, parameters=[IDEMPOTENCY_KEY])
    def post(self, request: Request, id: UUID) -> HttpResponseBase:
        """Send a message and get the reply. Where the agent answers only when named, it may be the message itself."""
        user, given = caller(request), validated(serializers.NewMessageSerializer, request.data)
        context = own_context(user, id, given["model_id"])
        files = attachments_from(given.get("files", ()), user)
        newest = turns.message_send(
            context=context, content=given["content"], files=files, key=key_of(request), as_written=given["as_written"]
        )
        return answer(user, newest, stream=given["stream"])


class OneMessage(APIView):
    @extend_schema(responses=serializers.MessageWithSiblingsSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        """A message on any branch."""
        message = visible_message(request.user, id)
        more = {"siblings": branches.siblings([message])[id], "would_hide": would_hide(caller(request), message)}
        return Response((serialized(caller(request), id) or {}) | more)


class Events(APIView):
    @extend_schema(responses={(200, "text/event-stream"): RESPONSES[201, "text/event-stream"]})
    def get(self, request: Request, id: UUID) -> HttpResponseBase:
        """Follow a reply from its start, whichever process writes it."""
        return answer(caller(request), own_message(request.user, id), stream=True, status=200)


class Edit(APIView):
    @extend_schema(request=serializers.ContentSerializer, responses=RESPONSES, parameters=[IDEMPOTENCY_KEY])
    def post(self, request: Request, id: UUID) -> HttpResponseBase:
        """Start a new branch with other words. Editing a reply calls no model, and marks the new one as `edited`."""
        message, given = own_message(request.user, id), validated(serializers.ContentSerializer, request.data)
        newest = turns.message_edit(
            user=caller(request),
            message=message,
            content=given["content"],
            key=key_of(request),
            model_id=given["model_id"],
            as_written=given["as_written"],
        )
        return answer(caller(request), newest, stream=given["stream"])


class Regenerate(APIView):
    @extend_schema(request=serializers.StreamSerializer, responses=RESPONSES, parameters=[IDEMPOTENCY_KEY])
    def post(self, request: Request, id: UUID) -> HttpResponseBase:
        """Get a new reply in place of this one."""
        message, given = own_message(request.user, id), validated(serializers.StreamSerializer, request.data)
        reply = turns.reply_regenerate(
            user=caller(request), message=message, key=key_of(request), model_id=given["model_id"]
        )
        return answer(caller(request), reply, stream=given["stream"])


class Continue(APIView):
    @extend_schema(request=serializers.StreamSerializer, responses=RESPONSES, parameters=[IDEMPOTENCY_KEY])
    def post(self, request: Request, id: UUID) -> HttpResponseBase:
        """Get a new reply that starts with this one's text, and goes on from its end."""
        message, given = own_message(request.user, id), validated(serializers.StreamSerializer, request.data)
        reply = turns.reply_extend(
            user=caller(request), message=message, key=key_of(request), model_id=given["model_id"]
        )
        return answer(caller(request), reply, stream=given["stream"])


class StopReply(APIView):
    @extend_schema(request=None, responses=serializers.MessageSerializer)
    def post(self, request: Request, id: UUID) -> Response:
        """End a running reply, keeping its text."""
        reply_stop(message=own_message(request.user, id))
        return Response(serialized(caller(request), id))


class Switch(APIView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, id: UUID) -> Response:
        """Make the branch through this message the current one."""
        turns.branch_switch(user=caller(request), message=visible_message(request.user, id))
        return Response(status=204)


class Context(APIView):
    @extend_schema(responses=serializers.ContextSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        """What was sent to the model for this reply, and what was left out for space."""
        reply = own_message(request.user, id)
        parts, left_out = parts_as_sent(reply)
        where = {name: reply.sent.get(name) for name in ("provider", "model")} | {"reworded": is_reworded(reply)}
        hidden = values_hidden(reply.parent, reply.sent.get("hidden")) if reply.parent else []
        return Response(
            serializers.ContextSerializer({**where, "hidden": hidden, "parts": parts, "left_out": left_out}).data
        )


class OneAttachment(APIView):
    @extend_schema(responses={(200, "*/*"): bytes})
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """An attached file."""
        return attachment_download(caller(request), id)
