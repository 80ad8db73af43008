"""A reply on its way to the page, as server-sent events of rendered HTML."""

import asyncio
import time
from collections.abc import AsyncIterator
from itertools import takewhile
from typing import Any
from uuid import UUID

from asgiref.sync import sync_to_async
from django.http import StreamingHttpResponse

from chat import markdown, sse
from chat.access import visible_message
from chat.turn.follow import Progress, follow
from multimind.accounts.http import SignedInRequest

FRAME_SECONDS = 0.05
REST_PER_SECOND_OF_WORK = 9  # so that a long reply's rendering takes at most a tenth of a core


def reply(request: SignedInRequest, id: UUID) -> StreamingHttpResponse:
    """An event may hold `html` for all but the first `keep` blocks, more `reasoning`, an `activity`, or `ended`."""
    message = visible_message(request.user, id)
    return sse.response(_events(message.pk, is_author=message.user_id == request.user.pk))


async def _events(message_id: UUID, *, is_author: bool) -> AsyncIterator[bytes]:
    sent, blocks = Progress(), list[str]()
    yield b"retry: 1000\n\n"
    async for progress in follow(message_id):
        now, began = progress if is_author else Progress(progress.text), time.monotonic()
        news: dict[str, Any] = {}
        if now.text != sent.text:
            before, blocks = blocks, await sync_to_async(markdown.blocks, thread_sensitive=False)(now.text)
            keep = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(before, blocks, strict=False))))
            news |= {"keep": keep, "html": "".join(blocks[keep:])}
        if now.reasoning != sent.reasoning:
            news["reasoning"] = now.reasoning[len(sent.reasoning) :]
        if now.activity != sent.activity:
            news["activity"] = now.activity
        sent, work = now, time.monotonic() - began
        yield sse.event(news) if news else sse.KEEP_ALIVE
        await asyncio.sleep(min(max(FRAME_SECONDS, work * REST_PER_SECOND_OF_WORK), 2))
    yield sse.event({"ended": True})
