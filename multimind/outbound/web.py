"""Requests to the search engine, for pages and to push services, with caps on size, time and redirects."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

import httpx2
from django.utils.translation import gettext as _

from multimind.database.loop import in_database
from multimind.errors import OutsideError
from multimind.llm.servers import LOOPBACK
from multimind.outbound import guard
from multimind.outbound.envelope import Envelope
from multimind.outbound.models import Disclosure

CONNECT_SECONDS = 5
MAX_SECONDS = 20
MAX_BYTES = 5 * 2**20
MAX_REDIRECTS = 5
HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; MultiMind)",
    "Accept": "text/html, application/pdf, text/*, */*;q=0.1",
    "Accept-Language": "*",  # SearXNG's limiter refuses a request without one
}


@dataclass(frozen=True)
class Answer:
    status: int
    body: bytes
    media_type: str = ""
    charset: str | None = None


async def ask_engine(envelope: Envelope | None, url: str, form: dict[str, str], *, name: str) -> Answer:
    """A request to the search engine, whose address may be private. Only the console's test has no envelope."""
    if envelope:
        await in_database(envelope.disclose, Disclosure.Kind.SEARCH_ENGINE, name)
    client = httpx2.AsyncClient(timeout=None, trust_env=urlsplit(url).hostname not in LOOPBACK)
    async with _limited(name), client, client.stream("POST", url, data=form, headers=HEADERS) as response:
        return await _read(response, name)


async def get_page(envelope: Envelope, address: str, allowed_hosts: Collection[str]) -> Answer:
    """A page from a public or allowed host. It keeps no cookie, and uses no proxy, which would hide the address."""
    name = _("The page")
    async with _limited(name):
        url = httpx2.URL(address)
        for hop in range(MAX_REDIRECTS + 1):
            addresses = await _guarded(url, allowed_hosts)
            if not hop:
                await in_database(envelope.disclose, Disclosure.Kind.WEB_PAGE)
            # Connections go by address, so one that is kept could be taken for another host's.
            async with httpx2.AsyncHTTPTransport() as transport:
                response = await _request(transport, "GET", url, addresses, HEADERS | {"Accept-Encoding": "gzip"})
                async with aclosing(response):
                    if not response.has_redirect_location:
                        return await _read(response, name)
                    url = url.join(response.headers["Location"])
    raise OutsideError(_("The page redirects more than %(limit)d times.") % {"limit": MAX_REDIRECTS})


async def check_push_address(address: str, allowed_hosts: Collection[str]) -> None:
    async with _limited(_("The push service")):
        await _guarded_for_push(httpx2.URL(address), allowed_hosts)


async def post_push(
    envelope: Envelope, address: str, allowed_hosts: Collection[str], headers: dict[str, str], body: bytes
) -> int:
    """Posts to an address that a browser gave, and returns the status. It follows no redirect, and reads no answer."""
    async with _limited(_("The push service")), httpx2.AsyncHTTPTransport() as transport:
        url = httpx2.URL(address)
        addresses = await _guarded_for_push(url, allowed_hosts)
        await in_database(envelope.disclose, Disclosure.Kind.PUSH_SERVICE, url.host)
        async with aclosing(await _request(transport, "POST", url, addresses, headers, body)) as response:
            return response.status_code


async def _guarded_for_push(url: httpx2.URL, allowed_hosts: Collection[str]) -> list[str]:
    if url.host not in allowed_hosts and url.scheme != "https":
        raise OutsideError(_("A push service needs an https address."))
    try:
        return await _guarded(url, allowed_hosts)
    except OutsideError:
        raise OutsideError(_("No push service can be reached at this address, or it is not a public one.")) from None


async def _guarded(url: httpx2.URL, allowed_hosts: Collection[str]) -> list[str]:
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or not 0 < (url.port or 1) < 2**16:
        raise OutsideError(_("Only http and https addresses without a password can be read."))
    return await guard.addresses_for(url.raw_host.decode("ascii"), allowed_hosts)


async def _request(
    transport: httpx2.AsyncHTTPTransport,
    method: str,
    url: httpx2.URL,
    addresses: list[str],
    headers: dict[str, str],
    body: bytes | None = None,
) -> httpx2.Response:
    """Sends the request to the first of the addresses that takes a connection."""
    headers = headers | {"Host": url.netloc.decode("ascii")}
    extensions = {"sni_hostname": url.raw_host.decode("ascii"), "timeout": {"connect": CONNECT_SECONDS}}

    async def send(address: str) -> httpx2.Response:
        there = url.copy_with(host=address)
        request = httpx2.Request(method, there, headers=headers, content=body, extensions=extensions)
        return await transport.handle_async_request(request)

    *others, last = addresses
    for address in others:
        with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
            return await send(address)
    return await send(last)


async def _read(response: httpx2.Response, name: str) -> Answer:
    body = bytearray()
    async for piece in response.aiter_bytes():
        body += piece
        if len(body) > MAX_BYTES:
            raise OutsideError(
                _("%(server)s answered with more than %(limit)d MB.") % {"server": name, "limit": MAX_BYTES // 2**20}
            )
    media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    return Answer(response.status_code, bytes(body), media_type, response.charset_encoding)


@asynccontextmanager
async def _limited(name: str) -> AsyncIterator[None]:
    words = {"server": name, "seconds": MAX_SECONDS}
    try:
        async with asyncio.timeout(MAX_SECONDS):
            yield
    except TimeoutError:
        raise OutsideError(_("%(server)s did not answer within %(seconds)d seconds.") % words) from None
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError, OSError):
        raise OutsideError(_("%(server)s could not be reached.") % words) from None
