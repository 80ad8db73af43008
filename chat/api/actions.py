from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponse
from rest_framework import serializers

from chat.access import own_call, own_conversation
from chat.api.serializers import ToolCallSerializer
from chat.callers import actions
from chat.conversations.context import TurnContext
from chat.conversations.services import tools_withdraw
from chat.library.tables import result_download
from chat.models import ToolCall
from chat.tools.wording import allowed_in
from chat.turn.follow import wait_for
from multimind.web.routes import Route, Routes


class ApprovalSerializer(serializers.Serializer):
    always = serializers.BooleanField(
        default=False, help_text="Also allow this tool's later calls in the conversation."
    )


class AllowedToolSerializer(serializers.Serializer):
    tool = serializers.CharField(help_text="As the model is offered it.")
    name = serializers.CharField()
    server = serializers.CharField()


class ActionRoutes(Routes):
    @Route("GET", "actions/", lists=ToolCallSerializer)
    def pending(self) -> QuerySet[ToolCall]:
        """The tool calls that wait for the caller."""
        return actions.pending_for(self.user)

    @Route("POST", "actions/<uuid:id>/approve/", body=ApprovalSerializer, answer=ToolCallSerializer)
    def approve(self, id: UUID) -> ToolCall:
        """Run the call, and wait for its reply to go on."""
        call = own_call(self.user, id)
        wait_for(actions.action_approve(user=self.user, call=call, **self.given).result())
        return call

    @Route("POST", "actions/<uuid:id>/reject/", answer=ToolCallSerializer)
    def reject(self, id: UUID) -> ToolCall:
        """Refuse the call."""
        call = own_call(self.user, id)
        actions.action_reject(user=self.user, call=call)
        return call

    @Route("GET", "actions/<uuid:id>/result/", responses={(200, "text/csv"): str})
    def result(self, id: UUID) -> HttpResponse:
        """The result of a call to `query_table`, as CSV."""
        return result_download(own_call(self.user, id))

    @Route("POST", "actions/<uuid:id>/stop/", answer=ToolCallSerializer)
    def stop(self, id: UUID) -> ToolCall:
        """Stop a running call. Its server is told, but may have acted already."""
        actions.action_stop(call=(call := own_call(self.user, id)))
        return call

    @Route("POST", "actions/<uuid:id>/undo/", answer=ToolCallSerializer)
    def undo(self, id: UUID) -> ToolCall:
        """Take back what a call to `update_profile` changed."""
        call = own_call(self.user, id)
        actions.call_undo(user=self.user, call=call)
        return call

    @Route("GET", "conversations/<uuid:id>/allowed-tools/", lists=AllowedToolSerializer)
    def allowed(self, id: UUID) -> list[dict[str, str]]:
        """The tools that the caller lets run in this conversation without asking."""
        return allowed_in(TurnContext(self.user, own_conversation(self.user, id)))

    @Route("DELETE", "conversations/<uuid:id>/allowed-tools/<slug:tool>/")
    def withdraw(self, id: UUID, tool: str) -> None:
        """Have the tool ask again."""
        tools_withdraw(user=self.user, conversations=[own_conversation(self.user, id)], tools=[tool])
