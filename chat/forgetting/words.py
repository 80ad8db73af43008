"""Finding every mention of a topic's words, in every store, without a model."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from uuid import UUID

from django.db.models import Func, JSONField, QuerySet, TextField, Value
from django.db.models.functions import Cast, Concat, Replace

from chat.forgetting.findings import Finding, Findings, found_in_stores
from chat.models import Message, ToolCall
from memory.subjects.reasons import MatchReason
from multimind.accounts.models import User
from multimind.privacy import topics
from multimind.privacy.models import Source
from multimind.privacy.registry import Match
from multimind.privacy.scopes import TURN
from multimind.privacy.topics import Topic
from multimind.text import fold

MAX_WEAK_MATCHES = 100


def search(user: User, topic: Topic, *, weaker: bool = True) -> Findings:
    """The matches and then, if `weaker`, the best of those that have only some of the words, or related ones."""
    # All the messages are read once, for any one word. Later queries read only the turns that this finds.
    narrowed = replace(topic, turns=turns_mentioning(user, topic.loosened()))
    found = found_in_stores(user, narrowed)
    capped = max(Counter(match.kind for match in found).values(), default=0) > topics.MAX_MATCHES_PER_KIND
    if weaker and not capped:
        loose, seen = narrowed.loosened(), {match.key for match in found}
        rest = [match for match in found_in_stores(user, loose) if match.key not in seen]
        found += [replace(match, weak=True, reason=MatchReason.SOME_WORDS) for match in _best(rest, loose)]
    return Findings(found, topic, capped, [match.key for match in found if not match.weak])


def _best(weak: list[Finding], topic: Topic) -> list[Finding]:
    """The weak matches most worth showing. A rare word says more than a common one."""
    held = [{fold(word) for word in topic.pattern.findall(match.text)} for match in weak]
    spread = Counter(word for words in held for word in words)
    scores = [sum(1 / spread[word] for word in words) for words in held]
    ranked = sorted(zip(scores, weak, strict=True), key=lambda pair: -pair[0])
    return [match for _score, match in ranked[:MAX_WEAK_MATCHES]]


def turns_mentioning(user: User, topic: Topic) -> list[UUID]:
    return list(_turns_of(*_mentions(user, topic)))


def turn_matches(user: User, topic: Topic) -> Iterator[Match]:
    messages, calls = _mentions(user, topic)
    turns = list(topic.newest(Source.objects.filter(pk__in=_turns_of(messages, calls))))

    # The last text to be put in wins, and that is the person's own message where it matches.
    by_call = calls.filter(message__source__in=turns).values_list("message__source", "given", "detail")
    by_word = (
        messages.filter(source__in=turns).order_by("role", "current").values_list("source", "content", "reasoning")
    )
    texts = {source_id: " ".join(parts) for source_id, *parts in [*by_call, *by_word]}
    for turn in turns:
        yield Match(TURN, turn.id, topic.quote(texts.get(turn.id, "")), turn.agent_id, turn.created_at)


def _mentions(user: User, topic: Topic) -> tuple[QuerySet[Message], QuerySet]:
    """The messages with the topic in their words or the model's reasoning, and such tool calls, on any branch."""
    messages = Message.objects.filter(topic.occurs_in_turn("source", "content", "reasoning"), user=user)
    pages = Func(
        "sources",
        Value('$[*].keyvalue() ? (@.key != "id").value'),
        function="jsonb_path_query_array",
        output_field=JSONField(),
    )
    as_json = Concat(Cast("arguments", TextField()), Cast(pages, TextField()), output_field=TextField())
    calls = ToolCall.objects.annotate(given=Replace(as_json, Value("\\n"), Value(" "), output_field=TextField()))
    return messages, calls.filter(topic.occurs_in_turn("message__source", "given", "detail"), message__user=user)


def _turns_of(messages: QuerySet[Message], calls: QuerySet) -> QuerySet:
    return messages.values_list("source", flat=True).union(calls.order_by().values("message__source"))
