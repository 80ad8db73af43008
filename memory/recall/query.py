"""What a message asks of memory."""

import re
from dataclasses import dataclass
from datetime import date
from enum import Enum, auto

from memory.dates import Period, without_dates
from memory.index.scoring import KeywordQuery
from memory.index.terms import telling_terms, terms
from memory.recall import phrases

MAX_CHARACTERS = 2000
MAX_TERMS = 200
PREVIOUS_CHARACTERS = 200
PREVIOUS_WEIGHT = 0.5
MAX_FOLLOW_UP_TERMS = 5

# How much each side of a turn counts: what the person said, and what the agent replied.
NEUTRAL, ABOUT_PERSON, ABOUT_AGENT = (1.0, 0.9), (1.0, 0.5), (0.5, 1.0)


class Wish(Enum):
    """What a message wants recalled."""

    SUBJECT = auto()  # whatever bears on its subject or its dates
    NOTHING = auto()  # it is small talk
    LAST_CONVERSATION = auto()  # "Where were we?"
    PERSON = auto()  # "What do you know about me?"


@dataclass(frozen=True)
class Query(KeywordQuery):
    text: str  # to embed
    periods: list[Period]
    asks_when: bool
    wish: Wish = Wish.SUBJECT
    about_reply: bool = False  # it asks what the agent said
    is_personal: bool = False  # its wording alone shows that it calls for memory

    @classmethod
    def read(cls, message: str, *, previous: str, person: str, agent: str, today: date) -> "Query":
        """Reads a message as a query.

        `previous` is what the person said a turn earlier; `person` and `agent` are the two speakers' names.
        """
        message = _shortened(message).strip()
        text, sides = _without_speakers(message, person, agent)
        undated, periods = without_dates(phrases.PLEASANTRY.sub(" ", text), today)
        weights = dict.fromkeys(terms(text), 1.0)
        subject, asks = telling_terms(undated), bool(phrases.QUESTION.search(undated))
        wish = _set_phrase(undated, dated=bool(periods))
        is_short, follows_personal = len(subject) <= MAX_FOLLOW_UP_TERMS, False
        if wish == Wish.PERSON:
            weights = {}
        elif previous and not wish and (subject or asks) and is_short and phrases.POINTS_BACK.search(undated):
            previous = previous[-PREVIOUS_CHARACTERS:]
            weights = dict.fromkeys(terms(previous), PREVIOUS_WEIGHT) | weights
            subject |= telling_terms(previous)
            text = f"{previous}\n{text}"
            follows_personal = bool(phrases.FIRST_PERSON.search(text) or phrases.HERE.search(undated))
        about_reply = bool(phrases.ABOUT_REPLY.search(undated) or phrases.RESUMES.search(undated))
        if not (subject or periods) and asks and (about_reply or phrases.FIRST_PERSON.search(undated)):
            subject = set(weights)  # "What do I like?" is no greeting
        if len(weights) > MAX_TERMS:
            kept = [term for term in weights if term in subject]
            weights = {term: weights[term] for term in kept[: MAX_TERMS // 2] + kept[-MAX_TERMS // 2 :]}
        subject &= weights.keys()
        wish = wish or (Wish.SUBJECT if subject or periods else Wish.NOTHING)
        asks_when = bool(phrases.ASKS_WHEN.search(message))
        is_personal = wish == Wish.PERSON or follows_personal or about_reply or sides != NEUTRAL
        is_personal |= bool(phrases.ASKS_OF_SELF.search(undated))
        about_reply |= sides == ABOUT_AGENT
        return cls(weights, frozenset(subject), sides, text, periods, asks_when, wish, about_reply, is_personal)


def _set_phrase(text: str, *, dated: bool) -> Wish | None:
    """The wish of a message that is one of the set phrases, and names no subject or date besides."""
    for wish, phrase in ((Wish.LAST_CONVERSATION, phrases.RESUMES), (Wish.PERSON, phrases.ABOUT_ME)):
        rest, found = phrase.subn(" ", text)
        if found and not dated and not telling_terms(rest):
            return wish
    return None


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
    if names_person == names_agent or phrases.FIRST_PERSON.search(message):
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
