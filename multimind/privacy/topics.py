"""Finding every mention of a topic, in every store, without a model."""

import operator
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import reduce
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from multimind.accounts.models import User
from multimind.privacy.phrasing import parts_of, words_of
from multimind.privacy.registry import Match, stores
from multimind.text import excerpt, storable

MAX_MATCHES_PER_KIND = 500
MAX_WEAK_MATCHES = 100
MAX_QUERY_CHARACTERS = 500
MAX_WORDS = 12


@dataclass(frozen=True)
class Topic:
    """Text is about the topic when it holds all of `words`, anywhere and in any case, or one of them if `loose`."""

    words: list[str]
    agent_id: UUID | None = None
    loose: bool = False
    query: str = field(default="", compare=False)

    @classmethod
    def parse(cls, query: str, agent_id: UUID | None = None) -> "Topic":
        query = storable(query)[:MAX_QUERY_CHARACTERS]
        if not (words := words_of(query)):
            raise ValidationError({"query": _("Type a word to look for.")})
        return cls(words[:MAX_WORDS], agent_id, query=query)

    def loosened(self) -> "Topic":
        return replace(self, words=[part for word in self.words for part in parts_of(word)][:MAX_WORDS], loose=True)

    def occurs_in(self, *fields: str) -> Q:
        def anywhere(word: str) -> Q:
            lookup, value = ("iregex", _pattern(word)) if _is_short(word) else ("icontains", word)
            return reduce(operator.or_, (Q(**{f"{name}__{lookup}": value}) for name in fields))

        return reduce(operator.or_ if self.loose else operator.and_, map(anywhere, self.words))

    def newest(self, rows: QuerySet, agent_field: str = "agent_id") -> QuerySet:
        """One more than a search shows, by which it knows that it hit its cap."""
        if self.agent_id:
            rows = rows.filter(**{agent_field: self.agent_id})
        return rows.order_by("-created_at")[: MAX_MATCHES_PER_KIND + 1]

    def among(self, rows: QuerySet, *fields: str, agent_field: str = "agent_id") -> QuerySet:
        """The newest of these rows that mention the topic."""
        return self.newest(rows.filter(self.occurs_in(*fields)), agent_field)

    @property
    def pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(map(_pattern, self.words)), re.IGNORECASE)

    def quote(self, text: str) -> str:
        return excerpt(text, self.words)


def _is_short(word: str) -> bool:
    """Such a word counts only when whole: "ex" is not a mention in "next"."""
    return word.isascii() and word.isalpha() and len(word) <= 3


def _pattern(word: str) -> str:
    return f"(?<![a-z]){word}s?(?![a-z])" if _is_short(word) else re.escape(word)


class Findings(list[Match]):
    """A search's matches. It is `capped` when older ones were left out."""

    def __init__(self, matches: Iterable[Match], topic: Topic, capped: bool) -> None:
        super().__init__(matches)
        self.topic, self.capped = topic, capped


def search(user: User, topic: Topic, *, weaker: bool = True) -> Findings:
    """The matches and then, if `weaker`, the best of those that have only some of the words."""
    found = _matches(user, topic)
    capped = max(Counter(match.kind for match in found).values(), default=0) > MAX_MATCHES_PER_KIND
    loose = topic.loosened()
    if weaker and not capped and len(loose.words) > 1:
        seen = {match.id for match in found}
        rest = [replace(match, weak=True) for match in _matches(user, loose) if match.id not in seen]
        found += _best(rest, loose)
    return Findings(found, topic, capped)


def _matches(user: User, topic: Topic) -> list[Match]:
    return [match for store in stores() for match in store.search(user, topic)]


def _best(matches: list[Match], topic: Topic) -> list[Match]:
    """A rare word says more than a common one."""
    held = [{word.lower() for word in topic.pattern.findall(match.text)} for match in matches]
    spread = Counter(word for words in held for word in words)
    scores = [sum(1 / spread[word] for word in words) for words in held]
    ranked = sorted(zip(scores, matches, strict=True), key=lambda pair: -pair[0])
    return [match for _score, match in ranked[:MAX_WEAK_MATCHES]]
