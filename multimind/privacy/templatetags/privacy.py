"""Turning matches and receipts into what a person reads."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from multimind.accounts.models import User
from multimind.privacy.models import Kept
from multimind.privacy.registry import KnownAgent, Match, kind_names, known_agents
from multimind.privacy.scopes import EVENT, TURN
from multimind.privacy.topics import Findings
from multimind.text.spellings import LETTERS

register = template.Library()


@dataclass(frozen=True)
class Choice:
    match: Match
    kind_name: str
    agent: KnownAgent | None

    @property
    def is_turn(self) -> bool:
        return self.match.kind == TURN


@register.simple_tag
def choices_among(matches: Iterable[Match], user: User) -> dict[str, list[Choice]]:
    """The `strong` and the `weak` choices. A turn and its remembered copy share an id, and become one."""
    names, agents = kind_names(), known_agents(user)
    unique: dict[object, Match] = {}
    for match in matches:
        unique.setdefault(match.id, replace(match, kind=TURN) if match.kind == EVENT else match)
    choices = [Choice(m, str(names[m.kind]), agents.get(m.agent_id) if m.agent_id else None) for m in unique.values()]
    strong = sorted((c for c in choices if not c.match.weak), key=lambda choice: not choice.is_turn)
    return {"strong": strong, "weak": [choice for choice in choices if choice.match.weak]}


@register.filter
def marked(text: str, matches: Iterable[Match]) -> str | SafeString:
    """Highlights the words that were searched for, with their endings."""
    if not isinstance(matches, Findings):
        return text
    pairs, end = [], 0
    patterns = (topic.pattern.pattern for topic in (matches.topic, matches.topic.loosened()))
    for found in re.finditer(f"(?:{'|'.join(patterns)})[{LETTERS}]*", text):
        pairs.append((text[end : found.start()], found[0]))
        end = found.end()
    return format_html("{}{}", format_html_join("", "{}<mark>{}</mark>", pairs), text[end:])


@register.filter
def named_counts(receipt: Mapping[str, Any]) -> list[tuple[Any, int]]:
    """A receipt's counts by name, in the stores' order, which Postgres does not keep in JSON."""
    counts = receipt.get("counts", {})
    return [(name, counts[kind]) for kind, name in kind_names().items() if counts.get(kind)]


@register.filter
def what_was_kept(receipt: Mapping[str, Any]) -> list[Any]:
    return [Kept(name).label for name in receipt.get("kept", ())]
