"""Answering one MCP request with the SDK. No session is kept, so any process can take the next one."""

import inspect
from collections.abc import Mapping
from typing import Any

import httpx2
from asgiref.sync import sync_to_async
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from chat.outside.programs.memory import MemoryTool, tools_of
from identities.models import Agent
from multimind.accounts.models import ApiKey
from multimind.errors import explain

INSTRUCTIONS = (
    "The person's own memory, kept by MultiMind. Call about_me when a conversation begins, and search_memory when "
    "something that they said before would help."
)


async def answer(key: ApiKey, agent: Agent, headers: Mapping[str, str], body: bytes) -> httpx2.Response:
    """Hands the request to the SDK's ASGI application, within this process."""
    manager = StreamableHTTPSessionManager(_server(key, agent), json_response=True, stateless=True)
    transport = httpx2.ASGITransport(manager.asgi_app)
    raw_headers = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers.items()]
    async with manager.run():
        response = await transport.handle_async_request(
            httpx2.Request("POST", "http://localhost/mcp", headers=raw_headers, content=body)
        )
        await response.aread()
    return response


def _server(key: ApiKey, agent: Agent) -> Server:
    tools = tools_of(key)

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(name, tool) for name, tool in tools.items()])

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            if not (tool := tools.get(params.name)):
                raise ValidationError(_("This key has no such tool."))
            text, failed = await sync_to_async(tool.run)(key, agent, **_arguments(tool, params.arguments or {})), False
        except ValidationError as error:
            text, failed = explain(error), True
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)

    return Server("MultiMind", version="1", instructions=INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool)


def _described(name: str, tool: MemoryTool) -> types.Tool:
    properties = {parameter: {"type": "string"} for parameter in tool.parameters}
    return types.Tool(
        name=name,
        description=inspect.getdoc(tool.run),
        input_schema={"type": "object", "properties": properties, "required": list(properties)},
        annotations=types.ToolAnnotations(read_only_hint=not tool.writes, destructive_hint=False),
    )


def _arguments(tool: MemoryTool, given: Mapping[str, Any]) -> dict[str, str]:
    for name in tool.parameters:
        if not isinstance(given.get(name), str):
            raise ValidationError(
                _("The argument “%(name)s” must be a JSON %(kind)s.") % {"name": name, "kind": "string"}
            )
    return {name: given[name] for name in tool.parameters}
