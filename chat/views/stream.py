"""A reply on its way to the page, as server-sent events of rendered HTML."""

import re
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any
from uuid import UUID

from asgiref.sync import sync_to_async
from django.http import StreamingHttpResponse

from chat.access import visible_message
from chat.rendering import markdown
from chat.turn.follow import Progress, follow
from multimind.accounts.http import SignedInRequest
from multimind.web import sse

GROWTH = 0.02  # a long block, such as a table, is rendered again once it has grown by this much
_BLOCK_START = re.compile(r"\n\n(?=\S.{4})")  # enough of a line to tell a paragraph from a list's next item


def reply(request: SignedInRequest, id: UUID) -> StreamingHttpResponse:
    """Streams a reply as events of `html` for all but the first `keep` blocks, `reasoning`, `activity` or `ended`."""
    message = visible_message(request.user, id)
    return sse.response(_events(message.pk, is_author=message.user_id == request.user.pk))


@dataclass
class Rendering:
    """A growing text as HTML. Only its last blocks are rendered again, so a word costs the same in a long reply."""

    text: str = ""
    blocks: list[str] = field(default_factory=list)
    settled_length: int = 0  # of the text's start, which is not rendered again
    settled_blocks: int = 0
    tried: int = 0  # the last place that was tried as the end of that start

    def is_behind(self, text: str) -> bool:
        """Whether enough has changed to be worth rendering."""
        grown = len(text) - len(self.text)
        return not text.startswith(self.text) or grown > (len(self.text) - self.settled_length) * GROWTH

    def update(self, text: str) -> dict[str, Any]:
        if not text.startswith(self.text):
            self.settled_length = self.settled_blocks = self.tried = 0
        before, last = self.blocks, markdown.blocks(text[self.settled_length :])
        self.text, self.blocks = text, before[: self.settled_blocks] + last
        self._settle(last)
        keep = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(before, self.blocks, strict=False))))
        return {"keep": keep, "html": "".join(self.blocks[keep:])}

    def _settle(self, last: list[str]) -> None:
        """Settles the text up to its last blank line, if what follows reads the same alone, as it does not in code."""
        if starts := [found.end() for found in _BLOCK_START.finditer(self.text, self.tried)]:
            self.tried = starts[-1]
            rest = markdown.blocks(self.text[self.tried :])
            if len(rest) < len(last) and last[len(last) - len(rest) :] == rest:
                self.settled_length, self.settled_blocks = self.tried, len(self.blocks) - len(rest)


async def _events(message_id: UUID, *, is_author: bool) -> AsyncIterator[bytes]:
    sent, rendering = Progress(), Rendering()
    render = sync_to_async(rendering.update, thread_sensitive=False)
    yield b"retry: 1000\n\n"
    async for progress in follow(message_id):
        now = progress if is_author else Progress(progress.text)
        has_paused = now.text == sent.text != rendering.text
        news = await render(now.text) if has_paused or rendering.is_behind(now.text) else {}
        if now.reasoning != sent.reasoning:
            news["reasoning"] = now.reasoning[len(sent.reasoning) :]
        if now.activity != sent.activity:
            news["activity"] = now.activity
        sent = now
        yield sse.event(news) if news else sse.KEEP_ALIVE
    if sent.text != rendering.text:
        yield sse.event(await render(sent.text))
    yield sse.event({"ended": True})
