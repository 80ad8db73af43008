"""A server's tools as they are stored, and the names under which a model is offered them."""

import hashlib
import json
import re
from dataclasses import dataclass
from typing import Any

from django.utils.functional import cached_property

from chat.conversations.context import TurnContext
from chat.outside.models import Connection, ToolServer
from multimind.accounts.roles import among

Listing = list[dict[str, Any]]  # each has a `name`, a `description` and a `schema`

MAX_NAME_LENGTH = 64  # that providers accept
MARK_LENGTH = 6
_NOT_ACCEPTED = re.compile(r"^(?![A-Za-z_])|[^A-Za-z0-9_-]")


@dataclass(frozen=True)
class ServerTool:
    connection: Connection
    name: str
    description: str
    schema: dict[str, Any]

    @cached_property
    def offered_name(self) -> str:
        """Its own name, and a mark of its server and arguments.

        Approvals go by this name, so none carries over to another server, or to a tool that now asks for other things.
        """
        server = self.connection.server
        identity = json.dumps([str(server.pk), server.url, self.name, self.schema], sort_keys=True)
        mark = hashlib.sha256(identity.encode()).hexdigest()[:MARK_LENGTH]
        return f"{_NOT_ACCEPTED.sub('_', self.name)[: MAX_NAME_LENGTH - MARK_LENGTH - 1]}_{mark}"


def tools_of(connection: Connection) -> list[ServerTool]:
    """Those that the administrator has not hidden."""
    hidden = set(connection.server.hidden_tools)
    return [ServerTool(connection, **tool) for tool in connection.tools if tool["name"] not in hidden]


def unmarked(offered_name: str) -> str:
    return re.sub(rf"_[0-9a-f]{{{MARK_LENGTH}}}$", "", offered_name)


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
