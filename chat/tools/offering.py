"""Choosing the tools that a model is offered."""

from collections.abc import Sequence
from typing import Any

from chat.conversations.context import TurnContext
from chat.prompt.build import json_tokens
from chat.tools.calls import Access
from chat.tools.definitions import TOOLS
from chat.tools.registry import Tool
from identities.budget import fitting, prompt_room
from multimind.llm.targets import Target

TOOLS_SHARE = 0.33  # of the prompt


def offer(situation: TurnContext, access: Access, loadable: Sequence[str], target: Target) -> list[dict[str, Any]]:
    """The most useful tools that fit, in OpenAI's form."""
    if access is Access.NONE or not target.supports_tools:
        return []
    return fitting(usable(situation, loadable, access), json_tokens, int(prompt_room(target) * TOOLS_SHARE))


def usable(situation: TurnContext, loadable: Sequence[str], access: Access = Access.ALL) -> list[dict[str, Any]]:
    """All that could be of use. `loadable` are the paths of what the agent can load or run on request."""
    return [
        _described(name, tool)
        for name, tool in TOOLS.items()
        if tool.allowed(situation)
        and (not tool.folders or any(path.startswith(tool.folders) for path in loadable))
        and (access is Access.ALL or not tool.needs_approval(situation, {}))
    ]


def names(tools: Sequence[dict[str, Any]]) -> list[str]:
    return [tool["function"]["name"] for tool in tools]


def _described(name: str, tool: Tool) -> dict[str, Any]:
    parameters = tool.schema | {"properties": {**tool.schema["properties"], **tool.offered_as}}
    return {"type": "function", "function": {"name": name, "description": tool.description, "parameters": parameters}}
