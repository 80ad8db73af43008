"""Matches in two flat lists, as the page had them before it grouped them by conversation."""

from collections.abc import Iterable

from multimind.accounts.models import User
from multimind.privacy.choices import Choice, Listing
from multimind.privacy.registry import Match
from multimind.privacy.topics import Findings, Topic


def choices_among(matches: Iterable[Match], user: User) -> dict[str, list[Choice]]:
    choices = Listing(Findings(matches, Topic([]), capped=False), user).choices
    strong = sorted((choice for choice in choices if not choice.match.weak), key=lambda choice: not choice.is_turn)
    return {"strong": strong, "weak": [choice for choice in choices if choice.match.weak]}
