"""What the formats of chats share: messages made of typed parts, trees of messages, and documents beside a chat."""

import re
from collections.abc import Mapping
from typing import Any

from chat.imports.readers.values import array, left_out, moment, objects, paragraphs, text
from chat.imports.records import Skipped, SkipReason

_SPOKEN = ("text", "output_text", "input_text", None)
_MEDIA = re.compile("image|audio|video|file|document")


def spoken(content: Any) -> str:
    """The words of a message whose content is a string, or a list of typed parts."""
    if not isinstance(content, list):
        return text(content)
    return paragraphs(
        part.get("text") if isinstance(part, dict) and part.get("type") in _SPOKEN else part for part in content
    )


def unspoken(content: Any) -> list[Skipped]:
    """What `spoken` leaves out of a list of typed parts."""
    kinds = [text(part.get("type")) for part in objects(array(content)) if part.get("type") not in _SPOKEN]
    media = sum(bool(_MEDIA.search(kind)) for kind in kinds)
    return left_out(SkipReason.MEDIA, media) + left_out(SkipReason.WORKINGS, len(kinds) - media)


def other_role(role: str) -> Skipped:
    """How a message is listed that is neither the person's nor the agent's."""
    return Skipped(SkipReason.WORKINGS) if role.startswith(("tool", "function")) else Skipped(SkipReason.UNUSED, role)


def sortable(value: Any) -> float:
    return found.timestamp() if (found := moment(value)) else 0


def branch(parents: Mapping[str, str], leaf: str, times: Mapping[str, float]) -> list[str]:
    """The ids from the root to the leaf or, when the leaf is unknown, to the newest one."""
    if leaf not in parents:
        inner = set(parents.values())
        leaves = [id for id in parents if id not in inner] or list(parents)
        leaf = max(reversed(leaves), key=lambda id: times.get(id, 0), default="")
    path: dict[str, None] = {}
    while leaf in parents and leaf not in path:
        path[leaf] = None
        leaf = parents[leaf]
    return list(reversed(path))


def document(title: str, content: str, language: str | None = None) -> str:
    """A whole canvas or artifact under its title. With a `language`, even an empty one, it is code."""
    if content and language is not None:
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", content)), default=0))
        content = f"{fence}{''.join(language.split())}\n{content}\n{fence}"
    return content and paragraphs([title and f"**{title}**", content])


def passage(title: str, content: str, language: str | None = None) -> str:
    """The new words of an edit to one part of a document."""
    return document(title, content and f"… {content} …", language)
