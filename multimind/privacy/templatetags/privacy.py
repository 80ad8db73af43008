"""Turning matches and receipts into what a person reads."""

from collections.abc import Iterable, Mapping
from typing import Any

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from multimind.accounts.models import User
from multimind.privacy.choices import Listing
from multimind.privacy.models import Kept
from multimind.privacy.registry import Match, kind_names
from multimind.privacy.topics import Findings

register = template.Library()


@register.simple_tag
def listing_of(matches: Findings, user: User) -> Listing:
    return Listing(matches, user)


@register.filter
def marked(text: str, matches: Iterable[Match]) -> str | SafeString:
    """Highlights the words that were searched for, with their endings."""
    if not isinstance(matches, Findings):
        return text
    pairs, end = [], 0
    for found in matches.topic.highlight.finditer(text):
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
