"""Reading a web page."""

import io
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from asgiref.sync import sync_to_async
from django.utils.translation import gettext as _

from chat.outside.models import WebSearch
from multimind.errors import OutsideError
from multimind.outbound.envelope import Envelope
from multimind.parsing.pool import parse
from multimind.parsing.webpage import WebPage, page_of

_waiting_for_parsers = ThreadPoolExecutor(16, thread_name_prefix="pages")


async def page_read(envelope: Envelope, engine: WebSearch, address: str) -> WebPage:
    """Fetches the page here, and takes it apart in a capped child process, like an upload."""
    from multimind.outbound import web

    answer = await web.get_page(envelope, address, {host.strip("[]") for host in engine.allowed_hosts.lower().split()})
    if answer.status != 200:
        raise OutsideError(_("The page answered with HTTP %(status)d.") % {"status": answer.status})
    parser = partial(page_of, media_type=answer.media_type, charset=answer.charset)
    in_thread = sync_to_async(parse, thread_sensitive=False, executor=_waiting_for_parsers)
    return await in_thread(parser, io.BytesIO(answer.body), envelope.user.pk)
