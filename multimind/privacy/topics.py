"""A topic that a person asks to forget, and the text that mentions it."""

import operator
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import reduce
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import F, Q, QuerySet, UUIDField, Value
from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from multimind.accounts.models import User
from multimind.database.ids import one_of
from multimind.privacy.registry import Match, stores
from multimind.privacy.words import forms_of, parts_of, root_of, words_of
from multimind.text import excerpt, fold, storable
from multimind.text.spellings import LETTERS, LONG_WORD, any_spelling

MAX_MATCHES_PER_KIND = 500
MAX_QUERY_CHARACTERS = 500
MAX_WORDS = 12
SHORT_WORD = 3  # letters; even loosely, "ex" is no mention in "exam"
DISTINCT_ROOT = 6  # letters; such a root may lie inside a word, as in "prediabetic", where "rent" may not


@dataclass(frozen=True)
class Topic:
    """What a person asks to forget.

    Text is about the topic when it holds all of `words`, each whole or inflected, however spelt. A `loose` topic needs
    only one of them, and takes it for the start of a longer word. Chinese has no gaps between words, so it matches
    anywhere. Whatever a topic finds, its loosened form finds too.
    """

    words: list[str]
    agent_id: UUID | None = None
    loose: bool = False
    query: str = field(default="", compare=False)
    may_leave: bool = False  # the person lets it go to an outside embedder
    turns: Collection[UUID] | None = field(default=None, compare=False)  # when known, no other turn mentions it

    @classmethod
    def parse(cls, query: str, agent_id: UUID | None = None, *, may_leave: bool = False) -> "Topic":
        query = storable(query)[:MAX_QUERY_CHARACTERS]
        if not (words := words_of(query)):
            raise ValidationError({"query": _("Type a word to look for.")})
        return cls(words[:MAX_WORDS], agent_id, query=query, may_leave=may_leave)

    @property
    def name(self) -> str:
        """The query without its framing."""
        return " ".join(self.words)

    def loosened(self) -> "Topic":
        return replace(self, words=[part for word in self.words for part in parts_of(word)][:MAX_WORDS], loose=True)

    def occurs_in(self, *fields: str) -> Q:
        def anywhere(pattern: str) -> Q:
            return reduce(operator.or_, (Q(**{f"{name}__regex": pattern}) for name in fields))

        return reduce(operator.and_, map(anywhere, self._required))

    @cached_property
    def _required(self) -> list[str]:
        """Patterns for Postgres, all of which must match. It runs these several times faster than lookarounds."""
        patterns = list(self._patterns("(?:^|[^{}])", "(?:$|[^{}])"))
        return ["|".join(patterns)] if self.loose else patterns

    def occurs_in_turn(self, source_field: str, *fields: str) -> Q:
        """`occurs_in`, for rows that hold the text of a turn's messages."""
        narrowed = Q() if self.turns is None else one_of(source_field, self.turns)
        return narrowed & self.occurs_in(*fields)

    def newest(self, rows: QuerySet, agent_field: str = "agent_id") -> QuerySet:
        """The newest of these rows: one more than a search shows, by which it knows that it hit its cap."""
        if self.agent_id:
            rows = rows.filter(**{agent_field: self.agent_id})
        return rows.order_by("-created_at")[: MAX_MATCHES_PER_KIND + 1]

    def among(self, rows: QuerySet, *fields: str) -> QuerySet:
        """The newest of these rows that mention the topic."""
        return self.newest(rows.filter(self.occurs_in(*fields)))

    def matches(self, kind: str, rows: QuerySet, *fields: str, agent: str | None = "agent_id") -> Iterator[Match]:
        """The same rows as matches, which quote those fields. `agent` is None for what belongs to no agent."""
        if agent or not self.agent_id:
            found = rows.filter(self.occurs_in(*fields)).annotate(home=F(agent) if agent else Value(None, UUIDField()))
            for id, home, at, *texts in self.newest(found, "home").values_list("pk", "home", "created_at", *fields):
                yield Match(kind, id, self.quote(": ".join(filter(None, texts))), home, at)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(self._patterns("(?<![{}])", "(?![{}])")))

    @cached_property
    def highlight(self) -> re.Pattern[str]:
        """Matches its words or their parts, with their endings."""
        return re.compile(f"(?:{self.pattern.pattern}|{self.loosened().pattern.pattern})[{LETTERS}]*")

    def quote(self, text: str) -> str:
        return excerpt(text, [], around=self.pattern)

    def _patterns(self, no_before: str, no_after: str) -> Iterator[str]:
        """A pattern for each word. The arguments say that none of a class of characters comes before, and after."""
        for word in map(fold, self.words):
            start, end = _class_of(word[0]), _class_of(word[-1])
            before, after = start and no_before.format(start), end and no_after.format(end)
            if len(word) > LONG_WORD:
                yield any_spelling(word[:LONG_WORD])
            elif self.loose and len(word) > SHORT_WORD:
                root = root_of(word)
                yield (before if len(root) < DISTINCT_ROOT else "") + any_spelling(root)
                if others := [form for form in forms_of(word) if not form.startswith(root)]:
                    yield f"{before}(?:{'|'.join(map(any_spelling, others))}){after}"
            else:
                yield f"{before}(?:{'|'.join(map(any_spelling, forms_of(word)))}){after}"


@dataclass(frozen=True)
class Lookup(Topic):
    """Has the stores' searches find things by id. Its words only say which stretch of a long text to quote."""

    ids: Collection[UUID] = ()

    def occurs_in(self, *fields: str) -> Q:
        return one_of("pk", self.ids)

    def occurs_in_turn(self, source_field: str, *fields: str) -> Q:
        return one_of(source_field, self.ids)


def _class_of(character: str) -> str:
    """The characters that would make a word with this one at its edge part of a longer word."""
    return next((each for each in (LETTERS, "0-9０-９") if re.match(f"[{each}]", character)), "")


def matches(user: User, topic: Topic) -> list[Match]:
    return [match for store in stores() for match in store.search(user, topic)]
