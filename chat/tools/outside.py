"""Tools that send something outside: those of the person's MCP servers, and the web's. Each call needs approval."""

import asyncio
from functools import partial
from importlib import import_module
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from chat.conversations.context import TurnContext
from chat.outside import addresses, web
from chat.outside.models import WebSearch
from chat.outside.servers.listing import ServerTool, tools_for
from chat.tools.registry import Result, Tool, in_tool_thread
from multimind.outbound.envelope import Envelope
from multimind.outbound.models import Purpose
from multimind.privacy.models import Source
from multimind.versions.writing import Writer

MAX_RESULT_CHARACTERS = 20_000
MAX_QUERY_CHARACTERS = 500

_outside_tool = partial(Tool, needs_approval=lambda *call: True, keeps_result=True)


def server_tools(context: TurnContext) -> dict[str, Tool]:
    return {
        tool.offered_name: _outside_tool(
            run=partial(_call_server, tool),
            server=tool.connection.server.name,
            description=f"[{tool.connection.server.name}] {tool.description}",
            parameters={},
            own_schema=tool.schema,
        )
        for tool in tools_for(context)
    }


def web_tools(context: TurnContext) -> dict[str, Tool]:
    if not (context.conversation.web_search and (engine := web.engine_for(context))):
        return {}
    search = _outside_tool(
        run=partial(_search, engine),
        check=_query,
        server=engine.name,
        description="Search the web for current or unfamiliar things. Keep personal details out of the query.",
        parameters={"query": "string"},
    )
    read = _outside_tool(
        run=partial(_read, engine),
        check=_address,
        server=_("the web"),
        description="Read a page whose address the person typed or a search returned.",
        parameters={"url": "string"},
    )
    return {"web_search": search, "read_page": read}


async def _call_server(tool: ServerTool, context: TurnContext, by: Writer, /, **arguments: Any) -> Result:
    await asyncio.to_thread(import_module, "chat.outside.servers.sessions")  # on the loop, it would stall every reply
    from chat.outside.servers import sessions

    text = await sessions.tool_call(_envelope(context, by), context.conversation, tool, arguments)
    return Result(_capped(text) or _("It gave no text."))


async def _search(engine: WebSearch, context: TurnContext, by: Writer, query: str) -> Result:
    hits = await web.search(_envelope(context, by), engine, query)
    sources = [addresses.source(hit.title, hit.url, hit.snippet) for hit in hits if hit.url]
    answers = "\n".join(hit.snippet for hit in hits if not hit.url)
    return Result(answers if hits else _("Nothing was found."), sources=sources)


async def _read(engine: WebSearch, context: TurnContext, by: Writer, url: str) -> Result:
    url = (await in_tool_thread(_address, context, {"url": url}))["url"]  # its turn may be erased by now
    page = await web.page_read(_envelope(context, by), engine, url)
    return Result("", sources=[addresses.source(page.title or url, url, _capped(page.text))])


def _envelope(context: TurnContext, by: Writer) -> Envelope:
    assert by.source_id
    return Envelope(by.user, context.agent.pk, Purpose.TOOL, {Source(pk=by.source_id), *by.shown}, turns=[by.source_id])


def _query(context: TurnContext, arguments: dict[str, Any]) -> dict[str, Any]:
    # SearXNG takes a word that starts with "!" as an order to use another engine, or to redirect.
    query = " ".join(word.lstrip("!") for word in arguments["query"].split()).strip()
    if not 0 < len(query) <= MAX_QUERY_CHARACTERS:
        raise ValidationError(_("A query has 1 to %(limit)d characters.") % {"limit": MAX_QUERY_CHARACTERS})
    return {"query": query}


def _address(context: TurnContext, arguments: dict[str, Any]) -> dict[str, Any]:
    if url := addresses.readable_as(context.conversation, arguments["url"]):
        return {"url": url}
    raise ValidationError(_("Only an address that you typed here, or that a search returned, can be read."))


def _capped(text: str) -> str:
    if len(text) <= MAX_RESULT_CHARACTERS:
        return text
    note = _("[Only the first %(limit)d characters were kept.]") % {"limit": MAX_RESULT_CHARACTERS}
    return f"{text[:MAX_RESULT_CHARACTERS]}\n{note}"
