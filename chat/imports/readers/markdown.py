"""Cutting a Markdown file into notes."""

import re
from collections.abc import Iterator

from chat.imports.records import Note
from identities.labels import split_front_matter

_BULLET = re.compile(r"(?:[-*+•]|\d+[.)、])\s+")
_HEADING = re.compile(r"#{1,6}\s+(.*)|\*\*([^*]+)\*\*[:：]?$")


def passages(markdown: str) -> Iterator[tuple[str, str]]:
    """Each bullet, with what is indented below it, and each paragraph, beside the heading that it stands under."""
    heading, fenced = "", False
    lines: list[str] = []
    for line in [*split_front_matter(markdown)[1].split("\n"), "# "]:
        title = None if fenced else _HEADING.match(line)
        bullet = None if fenced else _BULLET.match(line)
        gap = not fenced and not line.startswith("  ") and not line.strip("-*_ \t")
        if (title or bullet or gap) and lines:
            yield heading, "\n".join(lines).strip()
            lines = []
        if title:
            heading = (title[1] or title[2] or "").strip()
        elif not gap:
            lines.append(line[bullet.end() :] if bullet else line)
        fenced ^= line.lstrip().startswith("```")
    if fenced:
        yield heading, "\n".join(lines[:-1]).strip()


def sections(markdown: str) -> list[Note]:
    """One note for each heading."""
    grouped: dict[str, list[str]] = {}
    for heading, passage in passages(markdown):
        grouped.setdefault(heading, []).append(passage)
    return [Note("\n".join(found), heading) for heading, found in grouped.items()]
