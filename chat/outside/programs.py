"""`/mcp`, where a person's other programs use one agent's memory. A tool's docstring is what their model is told.

No session is kept, so any process can take the next request. This imports the SDK, and so is loaded on first use.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from uuid import UUID, uuid5

import httpx2
from asgiref.sync import sync_to_async
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from chat.conversations.context import TurnContext
from chat.conversations.services import PastMessage, conversation_create, conversation_load, conversation_update
from chat.models import ChatRole, Conversation
from chat.prompt import facts, parts
from chat.prompt.parts import Part
from identities.agents.choices import agent_settings_of
from identities.models import Agent
from memory.models import Block
from memory.recall.lookup import look_up
from multimind.accounts.models import ApiKey
from multimind.database.locks import hold_id, writing
from multimind.errors import explain
from multimind.outbound.envelope import Envelope
from multimind.outbound.models import Disclosure, Purpose
from multimind.privacy.rows import kept_local
from multimind.text import storable

SEARCH_RESULTS = 8
MAX_FACTS = 100
MAX_QUERY, MAX_TEXT = 2000, 20_000
MEMORY_IS_OFF = "The person has switched this memory off, so nothing is read from it."

INSTRUCTIONS = (
    "The person's own memory, kept by MultiMind. Call about_me when a conversation begins, and search_memory when "
    "something that they said before would help."
)


def about_me(key: ApiKey, agent: Agent) -> str:
    """Who the person is, as they chose to show themselves here: their profile, and what is known to hold for them."""
    context = TurnContext(key.user, Conversation(agent=agent))
    with writing(key.user.pk):
        # What other agents lent is left out: the person lent it to this agent, and not to a program.
        known = [each for each in facts.known_facts(context) if not (each.lent or each.fact.sensitive)]
        local = kept_local([*context.texts.entries, *context.texts.shared.entries, *(each.fact for each in known)])
        texts, known = context.texts.without(local), [each for each in known if each.fact.pk not in local]
        told = [parts.profile(entries)] if (entries := texts.profile.entries) else []
        if (human := texts.blocks.get(Block.Name.HUMAN)) and human.text.strip():
            told.append(parts.block(Block.Name.HUMAN, human))
        if known:
            told.append(facts.part(facts.STANDING, known[:MAX_FACTS]))
        if rest := known[MAX_FACTS:]:
            told.append(Part("", f"[Facts left out for space: {len(rest)}. search_memory finds what the person said.]"))
        if not told:
            return "The person has said nothing about themselves here yet."
        return _give(key, agent, Purpose.ABOUT_ME, told)


def search_memory(key: ApiKey, agent: Agent, query: str) -> str:
    """Search what the person has said before, by words, by meaning, or by a date such as 2025-03-14."""
    user = key.user
    if not agent_settings_of(user, agent).remembers:
        return MEMORY_IS_OFF
    found = look_up(user, agent, _within(query, MAX_QUERY), limit=SEARCH_RESULTS)
    local = kept_local(each.event for each in found)
    if not (found := [each for each in found if each.event.pk not in local]):
        return "Nothing was found."
    told = [Part("", parts.MEMORY_LEAD), *(parts.memory(each, user.zone) for each in found)]
    return _give(key, agent, Purpose.SEARCH_MEMORY, told, [each.event.pk for each in found])


def remember(key: ApiKey, agent: Agent, text: str) -> str:
    """Save something that the person said and wants remembered. Use their own words, in the first person."""
    user, id = key.user, uuid5(key.pk, "conversation")
    if not (text := _within(text, MAX_TEXT).strip()):
        raise ValidationError(_("There is no text to remember."))
    with writing(user.pk):
        if not agent_settings_of(user, agent).remembers:
            raise ValidationError(_("Memory is off, so nothing was saved."))
        hold_id(id)
        conversation = Conversation.objects.filter(pk=id).first()
        title = conversation and conversation.title
        conversation = conversation or conversation_create(
            user=user, agent=agent, id=id, origin=Conversation.Origin.KEY
        )
        conversation_load(user=user, conversation=conversation, messages=[PastMessage(ChatRole.USER, text)], live=True)
        label = title or _("Saved by %(key)s") % {"key": key.name}
        conversation_update(user=user, conversation=conversation, title=label)
    return "Saved."


def _give(key: ApiKey, agent: Agent, purpose: Purpose, told: Sequence[Part], turns: Sequence[UUID] = ()) -> str:
    """The parts as text for the program, which counts as outside."""
    envelope = Envelope(key.user, agent.pk, purpose, {row for part in told for row in part.rows}, turns=turns)
    envelope.disclose(Disclosure.Kind.KEY, key.name, key_id=key.pk)
    return "\n\n".join(part.text for part in told)


def _within(text: str, limit: int) -> str:
    if len(text) > limit:
        raise ValidationError(_("The text can have at most %(limit)d characters.") % {"limit": limit})
    return storable(text)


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
    allowed = [about_me, search_memory, *([remember] if key.scope == ApiKey.Scope.MEMORY_WRITE else [])]
    tools: dict[str, Any] = {tool.__name__: tool for tool in allowed}

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(tool) for tool in tools.values()])

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            if not (tool := tools.get(params.name)):
                raise ValidationError(_("This key has no such tool."))
            text, failed = await sync_to_async(tool)(key, agent, **_arguments(tool, params.arguments or {})), False
        except ValidationError as error:
            text, failed = explain(error), True
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)

    return Server("MultiMind", version="1", instructions=INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool)


def _parameters(tool: Callable) -> list[str]:
    """Those after the key and the agent. All of them are text."""
    return list(inspect.signature(tool).parameters)[2:]


def _described(tool: Callable) -> types.Tool:
    properties = {parameter: {"type": "string"} for parameter in _parameters(tool)}
    return types.Tool(
        name=tool.__name__,
        description=inspect.getdoc(tool),
        input_schema={"type": "object", "properties": properties, "required": list(properties)},
        annotations=types.ToolAnnotations(read_only_hint=tool is not remember, destructive_hint=False),
    )


def _arguments(tool: Callable, given: Mapping[str, Any]) -> dict[str, str]:
    for name in _parameters(tool):
        if not isinstance(given.get(name), str):
            raise ValidationError(
                _("The argument “%(name)s” must be a JSON %(kind)s.") % {"name": name, "kind": "string"}
            )
    return {name: given[name] for name in _parameters(tool)}
