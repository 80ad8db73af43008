"""Choosing the tools that a model is offered."""

from collections.abc import Sequence
from typing import Any

from chat.conversations.context import TurnContext
from chat.prompt.build import json_tokens
from chat.prompt.dialogue import Dialogue
from chat.prompt.gather import Knowledge
from chat.tools.calls import Access
from chat.tools.cues import uncalled_for
from chat.tools.definitions import TOOLS
from chat.tools.outside import server_tools, web_tools
from chat.tools.registry import Tool
from chat.tools.shortlist import shortlist
from identities.budget import fitting, prompt_room
from multimind.llm.targets import Target
from multimind.llm.wire import SMALL_WINDOW_TOKENS

TOOLS_SHARE = 0.33  # of the prompt
SERVERS_SHARE = 0.15  # what servers' tools can count on, if the agent's own leave less


def offer(
    context: TurnContext, access: Access, loadable: Sequence[str], known: Knowledge, target: Target
) -> list[dict[str, Any]]:
    """The most useful tools that fit, in OpenAI's form. A small window is taken for the sign of a small model."""
    if access is Access.NONE or not target.supports_tools:
        return []
    left_out = uncalled_for(known) if target.context_tokens <= SMALL_WINDOW_TOKENS else ()
    tools = [tool for tool in usable(context, loadable, access) if tool["function"]["name"] not in left_out]
    return fitting(tools, json_tokens, int(prompt_room(target) * TOOLS_SHARE))


def offer_outside(
    context: TurnContext, access: Access, dialogue: Dialogue, target: Target, own_tools: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """The web's tools, and those of the person's servers that fit. Someone must be there to approve them."""
    if access is not Access.ALL or not target.supports_tools:
        return []
    web = [_described(name, tool) for name, tool in web_tools(context).items()]
    servers = [_described(name, tool) for name, tool in server_tools(context).items()]
    room = prompt_room(target)
    allowance = int(max(room * TOOLS_SHARE - json_tokens(own_tools + web), room * SERVERS_SHARE))
    return web + shortlist(servers, allowance, context.conversation.pk, dialogue)


def usable(context: TurnContext, loadable: Sequence[str], access: Access = Access.ALL) -> list[dict[str, Any]]:
    """All that could be of use. `loadable` are the paths of what the agent can load or run on request."""
    return [
        _described(name, tool)
        for name, tool in TOOLS.items()
        if tool.allowed(context)
        and (not tool.folders or any(path.startswith(tool.folders) for path in loadable))
        and (access is Access.ALL or not tool.needs_approval(context, {}))
    ]


def names(tools: Sequence[dict[str, Any]]) -> list[str]:
    return [tool["function"]["name"] for tool in tools]


def _described(name: str, tool: Tool) -> dict[str, Any]:
    parameters = tool.own_schema or tool.schema | {"properties": {**tool.schema["properties"], **tool.offered_as}}
    return {"type": "function", "function": {"name": name, "description": tool.description, "parameters": parameters}}
