"""Finding every mention of a topic, in every store, without a model."""

import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from uuid import UUID

import Stemmer
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from multimind.accounts.models import User
from multimind.privacy.registry import Match, stores
from multimind.text import excerpt

MAX_MATCHES_PER_KIND = 500
MAX_WORDS = 12

# Words that frame a request and name no topic.
_FILLER = re.compile(
    r"\b(?:a|about|an|and|i|in|me|my|of|on|said|that|the|to|told|what|you)\b|关于|有关|我的|的事情?|的记忆|的", re.I
)
_SEPARATORS = re.compile(r"[\s,;!?\"“”，。；！？、「」《》]+")


@dataclass(frozen=True)
class Topic:
    """Text is about the topic when it holds all of `words`, anywhere and in any case."""

    words: list[str]
    agent_id: UUID | None = None

    @classmethod
    def parse(cls, query: str, agent_id: UUID | None = None) -> "Topic":
        words = _split(_FILLER.sub(" ", query)) or _split(query)
        if not words:
            raise ValidationError({"query": _("Type a word to look for.")})
        return cls([_root(word) for word in words[:MAX_WORDS]], agent_id)

    def occurs_in(self, *fields: str) -> Q:
        def anywhere(word: str) -> Q:
            return reduce(operator.or_, (Q(**{f"{field}__icontains": word}) for field in fields))

        return reduce(operator.and_, map(anywhere, self.words))

    def among(self, rows: QuerySet, *fields: str, agent_field: str = "agent_id") -> QuerySet:
        """The newest of these rows that mention the topic."""
        if self.agent_id:
            rows = rows.filter(**{agent_field: self.agent_id})
        return rows.filter(self.occurs_in(*fields)).order_by("-created_at")[:MAX_MATCHES_PER_KIND]

    def quote(self, text: str) -> str:
        return excerpt(text, self.words)


def _split(query: str) -> list[str]:
    return [word for word in (part.strip(".") for part in _SEPARATORS.split(query)) if word]


def _root(word: str) -> str:
    """The start that an English word shares with its other forms: "allergies" also finds "allergy"."""
    if not (word.isascii() and word.isalpha()):
        return word
    stem = Stemmer.Stemmer("english").stemWord(word.lower()).removesuffix("i")
    return stem if len(stem) >= 4 and word.lower().startswith(stem) else word


def search(user: User, topic: Topic) -> Iterator[Match]:
    for store in stores():
        yield from store.search(user, topic)
