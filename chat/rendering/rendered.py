"""Keeps a reply's HTML in its own row, so that a second view is cheap and whatever erases the reply erases that too."""

import hashlib
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from django.utils.safestring import SafeString, mark_safe

from chat.models import ChatRole, Message
from chat.rendering import chemistry, markdown, maths, tables

MIN_CHARACTERS = 400  # a shorter reply is rendered about as fast as it would be read back
LIBRARIES = ("latex2mathml", "markdown-it-py", "mdit-py-plugins", "nh3", "pygments")


def html_of(message: Message) -> SafeString:
    """Returns the reply as HTML, with the page's own words in the reader's language."""
    if not _is_kept(message):
        return markdown.render(message.content)
    if message.html_stamp != (stamp := _stamp(message.content)):
        message.html, message.html_stamp = "".join(markdown.neutral_blocks(message.content)), stamp
        # An update, since saving could bring back a row that was erased meanwhile.
        Message.objects.filter(pk=message.pk, content=message.content).update(html=message.html, html_stamp=stamp)
    return mark_safe(markdown.translated(message.html))


def prefetch_html(messages: Iterable[Message]) -> None:
    """Reads the kept HTML of these messages in one query. Querysets leave the column out."""
    wanted = {message.pk: message for message in messages if _is_kept(message)}
    rows = Message.objects.filter(pk__in=wanted).values_list("pk", "html", "html_stamp")
    kept = {id: (html, stamp) for id, html, stamp in rows}
    for id, message in wanted.items():
        message.html, message.html_stamp = kept.get(id, ("", ""))


def _is_kept(message: Message) -> bool:
    is_finished_reply = message.role == ChatRole.ASSISTANT and message.status != Message.Status.STREAMING
    return is_finished_reply and len(message.content) >= MIN_CHARACTERS


def _stamp(content: str) -> str:
    return hashlib.sha256(_renderer_version() + content.encode()).hexdigest()


@cache
def _renderer_version() -> bytes:
    """A digest of the renderer's code and its libraries' versions, so that nobody has a number to raise."""
    code = b"".join(Path(str(module.__file__)).read_bytes() for module in (chemistry, markdown, maths, tables))
    return hashlib.sha256(code + " ".join(map(version, LIBRARIES)).encode()).digest()
