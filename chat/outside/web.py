"""Asking the site's SearXNG, whether a conversation may, and reading a web page."""

import io
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from asgiref.sync import sync_to_async
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from chat.conversations.context import TurnContext
from chat.conversations.services import tools_withdraw
from chat.models import Conversation
from chat.outside.addresses import is_web_address
from chat.outside.models import WebSearch
from multimind.database.loop import wait
from multimind.errors import NotAllowed, OutsideError
from multimind.outbound.envelope import Envelope
from multimind.parsing.pool import parse
from multimind.parsing.webpage import WebPage, page_of
from multimind.text import excerpt, storable

MAX_RESULTS = 6
MAX_DIRECT = 2
TITLE_CHARACTERS, SNIPPET_CHARACTERS = 150, 400

_waiting_for_parsers = ThreadPoolExecutor(16, thread_name_prefix="pages")


@dataclass(frozen=True)
class SearchResult:
    url: str  # empty for an answer that the engine gives itself, such as a conversion
    title: str
    snippet: str


def engine_for(context: TurnContext) -> WebSearch | None:
    """The engine, where search can be switched on. SearXNG passes queries on, so it never counts as local."""
    if context.conversation.group or context.agent_settings.local_only or not context.user.role.web_search:
        return None
    return engine if (engine := WebSearch.current()).url else None


def check_may_search(context: TurnContext) -> None:
    if not context.user.role.web_search:
        raise NotAllowed({"web_search": _("Your role does not allow web search.")})
    if not engine_for(context):
        raise ValidationError(
            {"web_search": _("Web search needs a search engine, and is off in groups and with “local models only”.")}
        )


def search_switch(*, context: TurnContext, on: bool) -> None:
    if on:
        check_may_search(context)
    else:
        tools_withdraw(user=context.user, conversations=[context.conversation], tools=["web_search", "read_page"])
    context.conversation.web_search = on
    Conversation.objects.filter(pk=context.conversation.pk).update(web_search=on)


async def search(envelope: Envelope | None, engine: WebSearch, query: str) -> list[SearchResult]:
    """The query goes in the request's body, which keeps it out of the server's access log."""
    from multimind.outbound import web

    address = engine.url.rstrip("/").removesuffix("/search") + "/search"
    answer = await web.ask_engine(envelope, address, {"q": query, "format": "json"}, name=engine.name)
    words = {"server": engine.name, "status": answer.status}
    if answer.status == 403:
        raise OutsideError(_("%(server)s refused. In its settings.yml, search.formats must list json.") % words)
    if answer.status == 429:
        message = _("%(server)s refused too many requests. In its limiter.toml, pass_ip should list this site.")
        raise OutsideError(message % words)
    if answer.status >= 500:
        raise OutsideError(_("%(server)s is busy or broken (HTTP %(status)d). Try later.") % words)
    try:
        found = json.loads(answer.body)
        hits = _hits(found)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        message = _("%(server)s does not answer as SearXNG does. An administrator should check its address.")
        raise OutsideError(message % words) from None
    if not hits and found.get("unresponsive_engines"):
        raise OutsideError(_("%(server)s found nothing, and some engines behind it did not answer.") % words)
    return hits[:MAX_RESULTS]


def _hits(found: dict) -> list[SearchResult]:
    """Direct answers first, then infoboxes, the only form in which Wikipedia's results come, then pages."""
    answers = (row if isinstance(row, dict) else {"answer": row} for row in found.get("answers") or ())
    direct = [
        *(_hit(row.get("url"), "", row.get("answer")) for row in answers),
        *(_hit(row.get("id"), row.get("infobox"), row.get("content")) for row in found.get("infoboxes") or ()),
    ]
    pages = (_hit(row.get("url"), row.get("title"), row.get("content")) for row in found["results"])
    hits: dict[str, SearchResult] = {}
    for hit in [*[hit for hit in direct if hit.snippet][:MAX_DIRECT], *(page for page in pages if page.url)]:
        hits.setdefault(hit.url or hit.snippet, hit)
    return list(hits.values())


def _hit(address: Any, *texts: Any) -> SearchResult:
    url = address if is_web_address(address) else ""
    title, snippet = (storable(str(text or "")) for text in texts)
    return SearchResult(url, excerpt(title or url, [], TITLE_CHARACTERS), excerpt(snippet, [], SNIPPET_CHARACTERS))


def search_test() -> int:
    """Searches for one fixed word, and returns how many results would be used. Raises `OutsideError`."""
    if not (engine := WebSearch.current()).url:
        raise OutsideError(_("Save the address of a search engine first."))
    return len(wait(search(None, engine, "weather")))


async def page_read(envelope: Envelope, engine: WebSearch, address: str) -> WebPage:
    """Fetches the page here, and takes it apart in a capped child process, like an upload."""
    from multimind.outbound import web

    answer = await web.get_page(envelope, address, {host.strip("[]") for host in engine.allowed_hosts.lower().split()})
    if answer.status != 200:
        raise OutsideError(_("The page answered with HTTP %(status)d.") % {"status": answer.status})
    parser = partial(page_of, media_type=answer.media_type, charset=answer.charset)
    in_thread = sync_to_async(parse, thread_sensitive=False, executor=_waiting_for_parsers)
    return await in_thread(parser, io.BytesIO(answer.body), envelope.user.pk)
