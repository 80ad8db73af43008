from uuid import UUID

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat.access import own_call, own_conversation
from chat.api.serializers import ToolCallSerializer
from chat.callers import actions
from chat.conversations.context import TurnContext
from chat.library.tables import result_download
from chat.outside.allowing import tools_withdraw
from chat.tools.wording import allowed_in
from chat.turn.follow import wait_for
from multimind.web.api import caller, listed, validated


class ApprovalSerializer(serializers.Serializer):
    always = serializers.BooleanField(
        default=False, help_text="Also allow this tool's later calls in the conversation."
    )


class AllowedToolSerializer(serializers.Serializer):
    tool = serializers.CharField(help_text="As the model is offered it.")
    name = serializers.CharField()
    server = serializers.CharField()


class Actions(GenericAPIView):
    @extend_schema(responses=ToolCallSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The tool calls that wait for the caller."""
        return listed(request, actions.pending_for(caller(request)), ToolCallSerializer)


class Approve(APIView):
    @extend_schema(request=ApprovalSerializer, responses=ToolCallSerializer)
    def post(self, request: Request, id: UUID) -> Response:
        """Run the call, and wait for its reply to go on."""
        call = own_call(request.user, id)
        running = actions.action_approve(user=caller(request), call=call, **validated(ApprovalSerializer, request.data))
        wait_for(running.result())
        return Response(ToolCallSerializer(call).data)


class Reject(APIView):
    @extend_schema(request=None, responses=ToolCallSerializer)
    def post(self, request: Request, id: UUID) -> Response:
        """Refuse the call."""
        call = own_call(request.user, id)
        actions.action_reject(user=caller(request), call=call)
        return Response(ToolCallSerializer(call).data)


class QueryResult(APIView):
    @extend_schema(responses={(200, "text/csv"): str})
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """The result of a call to `query_table`, as CSV."""
        return result_download(own_call(request.user, id))


class StopAction(APIView):
    @extend_schema(request=None, responses=ToolCallSerializer)
    def post(self, request: Request, id: UUID) -> Response:
        """Stop a running call. Its server is told, but may have acted already."""
        actions.action_stop(call=(call := own_call(request.user, id)))
        return Response(ToolCallSerializer(call).data)


class AllowedTools(GenericAPIView):
    @extend_schema(responses=AllowedToolSerializer(many=True))
    def get(self, request: Request, id: UUID) -> Response:
        """The tools that the caller lets run in this conversation without asking."""
        context = TurnContext(caller(request), own_conversation(request.user, id))
        return listed(request, allowed_in(context), AllowedToolSerializer)


class AllowedTool(APIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: UUID, tool: str) -> Response:
        """Have the tool ask again."""
        tools_withdraw(context=TurnContext(caller(request), own_conversation(request.user, id)), tools=[tool])
        return Response(status=204)


class Undo(APIView):
    @extend_schema(request=None, responses=ToolCallSerializer)
    def post(self, request: Request, id: UUID) -> Response:
        """Take back what a call to `update_profile` changed."""
        call = own_call(request.user, id)
        actions.call_undo(user=caller(request), call=call)
        return Response(ToolCallSerializer(call).data)
