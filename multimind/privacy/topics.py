"""Finding every mention of a topic, in every store, without a model."""

import operator
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from multimind.accounts.models import User
from multimind.database.ids import one_of
from multimind.privacy.inflections import forms_of, root_of
from multimind.privacy.phrasing import parts_of, words_of
from multimind.privacy.registry import Key, Match, Reason, stores
from multimind.text import excerpt, fold, storable
from multimind.text.spellings import LETTERS, LONG_WORD, any_spelling

MAX_MATCHES_PER_KIND = 500
MAX_WEAK_MATCHES = 100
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

    def among(self, rows: QuerySet, *fields: str, agent_field: str = "agent_id") -> QuerySet:
        """The newest of these rows that mention the topic."""
        return self.newest(rows.filter(self.occurs_in(*fields)), agent_field)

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


class Findings(list[Match]):
    """A search's matches. It is `capped` when older ones were left out."""

    def __init__(self, matches: Iterable[Match], topic: Topic, capped: bool, ticked: Sequence[Key] = ()) -> None:
        super().__init__(matches)
        self.topic, self.capped, self.ticked = topic, capped, ticked


def search(user: User, topic: Topic, *, weaker: bool = True) -> Findings:
    """The matches and then, if `weaker`, the best of those that have only some of the words, or related ones."""
    narrowed = _narrowed(user, topic)
    found = matches(user, narrowed)
    capped = max(Counter(match.kind for match in found).values(), default=0) > MAX_MATCHES_PER_KIND
    if weaker and not capped:
        loose, seen = narrowed.loosened(), {match.key for match in found}
        rest = [match for match in matches(user, loose) if match.key not in seen]
        found += [replace(match, weak=True, reason=Reason.SOME_WORDS) for match in _best(rest, loose)]
    return Findings(found, topic, capped, [match.key for match in found if not match.weak])


def _narrowed(user: User, topic: Topic) -> Topic:
    """Reads all the messages once, for any one word. Every later query then reads only the turns that this found."""
    return replace(topic, turns=[id for store in stores() for id in store.turns_mentioning(user, topic.loosened())])


def matches(user: User, topic: Topic) -> list[Match]:
    return [match for store in stores() for match in store.search(user, topic)]


def _best(weak: list[Match], topic: Topic) -> list[Match]:
    """The weak matches most worth showing. A rare word says more than a common one."""
    held = [{fold(word) for word in topic.pattern.findall(match.text)} for match in weak]
    spread = Counter(word for words in held for word in words)
    scores = [sum(1 / spread[word] for word in words) for words in held]
    ranked = sorted(zip(scores, weak, strict=True), key=lambda pair: -pair[0])
    return [match for _score, match in ranked[:MAX_WEAK_MATCHES]]
