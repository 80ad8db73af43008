"""Reading a web page."""

import io
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from uuid import UUID

from asgiref.sync import sync_to_async
from django.utils.translation import gettext as _

from chat.outside.errors import OutsideError
from chat.outside.models import WebSearch
from multimind.parsing.pool import parse
from multimind.parsing.webpage import Page, page_of

_waiting_for_parsers = ThreadPoolExecutor(16, thread_name_prefix="pages")


async def page_read(engine: WebSearch, address: str, user_id: UUID) -> Page:
    """Fetches the page here, and takes it apart in a capped child process, like an upload."""
    from chat.outside.web import http

    answer = await http.get_page(address, {host.strip("[]") for host in engine.allowed_hosts.lower().split()})
    if answer.status != 200:
        raise OutsideError(_("The page answered with HTTP %(status)d.") % {"status": answer.status})
    parser = partial(page_of, media_type=answer.media_type, charset=answer.charset)
    in_thread = sync_to_async(parse, thread_sensitive=False, executor=_waiting_for_parsers)
    return await in_thread(parser, io.BytesIO(answer.body), user_id)
