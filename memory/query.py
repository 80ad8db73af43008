"""What a message asks of memory."""

import re
from dataclasses import dataclass
from datetime import date

from memory.dates import Period, without_dates
from memory.index.terms import is_telling, terms

MAX_CHARACTERS = 2000
MAX_TERMS = 200
PREVIOUS_CHARACTERS = 200
PREVIOUS_WEIGHT = 0.5
MAX_FOLLOW_UP_TERMS = 5

# How much each side of a turn counts: what the person said, and what the agent replied.
NEUTRAL, ABOUT_PERSON, ABOUT_AGENT = (1.0, 0.9), (1.0, 0.5), (0.5, 1.0)

_FIRST_PERSON = re.compile(r"\b(?:i|me|my|we|us|our)\b|我", re.I)
_POINTS_BACK = re.compile(
    r"^(?:and|what about|how about)\b|\b(?:he|him|his|she|her|it|its|they|them|their|that|those)\b|[他她它那呢]", re.I
)
_ASKS_WHEN = re.compile(
    r"^when\b|\bhow long\b|\b(?:what|which) (?:day|date|month|year)\b|什么时候|哪一?[天年]|多久", re.I
)


@dataclass(frozen=True)
class Query:
    text: str  # to embed
    weights: dict[str, float]  # of its terms
    subject: frozenset[str]  # the terms that say what it is about
    sides: tuple[float, float]
    periods: list[Period]
    asks_when: bool

    @classmethod
    def read(cls, message: str, *, previous: str, person: str, agent: str, today: date) -> "Query":
        """Reads a message as a query.

        `previous` is what the person said a turn earlier; `person` and `agent` are the two speakers' names.
        """
        message = _shortened(message).strip()
        text, sides = _without_speakers(message, person, agent)
        undated, periods = without_dates(text, today)
        weights = dict.fromkeys(terms(text), 1.0)
        subject = set(filter(is_telling, terms(undated)))
        if previous and len(subject) <= MAX_FOLLOW_UP_TERMS and _POINTS_BACK.search(text):
            previous = previous[-PREVIOUS_CHARACTERS:]
            weights = dict.fromkeys(terms(previous), PREVIOUS_WEIGHT) | weights
            subject |= set(filter(is_telling, terms(previous)))
            text = f"{previous}\n{text}"
        if not (subject or periods) and text.endswith(("?", "？")):  # "What do I like?" is no greeting
            subject = set(weights)
        if len(weights) > MAX_TERMS:
            kept = [term for term in weights if term in subject]
            weights = {term: weights[term] for term in kept[: MAX_TERMS // 2] + kept[-MAX_TERMS // 2 :]}
        return cls(text, weights, frozenset(subject & weights.keys()), sides, periods, bool(_ASKS_WHEN.search(message)))


def _shortened(text: str) -> str:
    """The two ends of a long text, since whoever pastes a document asks their question before or after it."""
    half = MAX_CHARACTERS // 2
    return text if len(text) <= MAX_CHARACTERS else f"{text[:half]}\n{text[-half:]}"


def _without_speakers(message: str, person: str, agent: str) -> tuple[str, tuple[float, float]]:
    """The message without the speakers' names, and the weight of each side.

    People seldom say their own names. So a speaker's name is no keyword, but tells whose words to look at.
    """
    text, names_person = _without_name(message, person)
    text, names_agent = _without_name(text, agent)
    if not terms(text):
        return message, NEUTRAL
    if names_person == names_agent or _FIRST_PERSON.search(message):
        return text, NEUTRAL
    return text, ABOUT_PERSON if names_person else ABOUT_AGENT


def _without_name(text: str, name: str) -> tuple[str, bool]:
    """The text without the name, and whether it speaks of the name's bearer, as opposed to addressing them."""
    if len(name := name.strip()) < 2:
        return text, False
    pattern = rf"(?<![A-Za-z0-9]){re.escape(name)}(?:['’]s)?(?![A-Za-z0-9])"
    text = re.sub(rf"^{pattern}[,，:：]|[,，] ?{pattern}\W*$", "", text)
    text, count = re.subn(pattern, "", text)
    return text, count > 0
