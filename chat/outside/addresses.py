"""The addresses that an agent may read: those that the person typed, and those that a search returned.

An address that a model made up could carry the person's data in its path, so none is ever fetched.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote, urlsplit
from uuid import uuid4

from chat.models import ChatRole, Conversation, ToolCall

MAX_LENGTH = 2000

_START = r"(?<![A-Za-z0-9@./-])(?:https?://|(?=(?:[A-Za-z0-9-]{1,63}\.){1,8}[A-Za-z]{2}))"
# Chinese puts no space after an address, yet a path may hold Chinese. So both readings count.
_TYPED = [
    re.compile(rf"{_START}[^\s<>\"“”，。；！？、（）《》「」]+", re.IGNORECASE),
    re.compile(rf"{_START}[!#-;=?-~]+", re.IGNORECASE),
]
_TRAILING = ".,;:!?'*`)]"


def is_web_address(value: object) -> bool:
    if isinstance(value, str) and len(value) <= MAX_LENGTH and value.isprintable():
        with suppress(ValueError):
            parts = urlsplit(value)
            return parts.scheme in ("http", "https") and bool(parts.hostname)
    return False


def source(name: str, url: str, text: str) -> dict[str, str]:
    """A page as `ToolCall.sources` keeps it."""
    return {"id": str(uuid4()), "name": name, "url": url, "text": text}


def typed_in(text: str) -> Iterator[str]:
    """Each reading of each address in a text, with and without the punctuation that follows it."""
    for pattern in _TYPED:
        for found in pattern.findall(text.replace("](", "] (")):
            found = found if re.match(r"(?i)https?://", found) else f"https://{found}"
            bare = found.rstrip(_TRAILING)
            yield from filter(is_web_address, (found[: len(bare) + kept] for kept in range(3)))


def readable_as(conversation: Conversation, asked: str) -> str | None:
    """The address that the model means, as the person or the search gave it. None if neither did."""
    said = conversation.messages.filter(current=True, role=ChatRole.USER).values_list("content", flat=True)
    turns = conversation.messages.filter(current=True).values("source")
    calls = ToolCall.objects.filter(message__conversation=conversation, message__source__in=turns).exclude(sources=[])
    known = [address for text in said for address in typed_in(text)]
    known += [page["url"] for pages in calls.values_list("sources", flat=True) for page in pages]
    return next((address for address in reversed(known) if _plain(address) == _plain(asked)), None)


def _plain(address: str) -> str:
    """An address without what models add or drop when they repeat it."""
    host, _slash, path = re.sub(r"(?i)^https?://", "", address.strip()).partition("#")[0].partition("/")
    return f"{host.lower()}/{unquote(path)}".rstrip("/")
