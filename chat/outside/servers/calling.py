"""The servers' tools that a turn may use, and calling one."""

import asyncio
from importlib import import_module
from typing import Any

from django.utils.translation import gettext as _

from chat.conversations.context import TurnContext
from chat.models import Conversation, ToolCall
from chat.outside.models import Connection, ToolServer
from chat.outside.servers.listing import Listing, ServerTool, tools_of
from multimind.accounts.roles import among
from multimind.database.loop import in_database
from multimind.errors import OutsideError, explain
from multimind.outbound.envelope import Envelope


def tools_for(context: TurnContext) -> list[ServerTool]:
    """A group has none: its prompt holds other people's words, and they would see the results."""
    if context.conversation.group or not context.may_have("tool_servers"):
        return []
    servers = ToolServer.objects.available().filter(among(context.user.role.tool_servers))
    if context.agent_settings.local_only:
        servers = servers.filter(is_local=True)
    chosen = Connection.objects.filter(user=context.user, agent=context.agent, enabled=True, server__in=servers)
    chosen = chosen.select_related("server").defer("server__tools").order_by("created_at")
    return [tool for connection in chosen for tool in tools_of(connection)]


async def tool_call(envelope: Envelope, conversation: Conversation, tool: ServerTool, arguments: dict[str, Any]) -> str:
    """Sends the arguments, unless the tool is no longer the one that the person approved."""
    await asyncio.to_thread(import_module, "chat.outside.servers.sessions")  # on the loop, it would stall every reply
    from chat.outside.servers import sessions

    async with sessions.using(envelope, tool.connection, conversation) as kept:
        is_new = kept.uses == 1
        try:
            listed = await kept.session.tools()
        except OutsideError:
            kept.end()
            if is_new:
                raise
        else:
            await in_database(_before_sending, envelope, tool, listed)
            was_lost = is_new and kept.session.has_state and await in_database(_was_used, conversation, tool)
            note = _lost_note(tool) if was_lost else ""
            try:
                return note + await kept.session.call(tool.name, arguments)
            except OutsideError as error:
                raise OutsideError(note + explain(error)) from None
    # The server has forgotten the session. Nothing was sent in it, so a new one can take the call.
    return await tool_call(envelope, conversation, tool, arguments)


def _was_used(conversation: Conversation, tool: ServerTool) -> bool:
    calls = ToolCall.objects.filter(message__conversation=conversation, server=tool.connection.server.name)
    return calls.filter(status=ToolCall.Status.DONE).exists()


def _lost_note(tool: ServerTool) -> str:
    note = _("[The earlier session with %(server)s has ended, so it may have forgotten what was done in it.]")
    return note % {"server": tool.connection.server.name} + "\n"


def _before_sending(envelope: Envelope, tool: ServerTool, listed: Listing) -> None:
    connection, server = tool.connection, tool.connection.server
    if listed != connection.tools or connection.problem:
        Connection.objects.filter(pk=connection.pk).update(tools=listed, problem="")
    if not any((now["name"], now["schema"]) == (tool.name, tool.schema) for now in listed):
        message = _("%(server)s has changed or removed this tool, so nothing was sent. Ask again to use its new tools.")
        raise OutsideError(message % {"server": server.name})
    envelope.disclose_to_tool_server(server.pk, server.name)
