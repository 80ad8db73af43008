"""Facts and insights, and which turns have been read for facts."""

from datetime import date
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from chat.imports.models import Addition
from chat.imports.readers.values import array, moment, moment_or_now, text
from chat.imports.records import ExportRow, LeftOut, SkipReason
from chat.imports.restoring.ids import ExportTally, parsed
from chat.models import Message
from identities.agents.choices import meet
from memory.facts.erasing import words_strike
from memory.facts.queue import reader_lock
from memory.facts.quotes import MAX_QUOTE_LENGTH
from memory.learning.withheld import clauses_of, without
from memory.models import (
    MAX_FACT_LENGTH,
    Confidence,
    Event,
    Evidence,
    Fact,
    FactSource,
    FactTurn,
    Insight,
    Loan,
    Subject,
)
from multimind.privacy.models import Exclusion, Source

MAX_INSIGHT_LENGTH = 2000

State = FactTurn.State


def fact_turn_restore(tally: ExportTally, row: ExportRow) -> None:
    """Notes that a turn was read or excluded, so that it is not paid for twice and a removed fact stays removed."""
    user, state = tally.user, row.fields.get("state")
    remembered = Source.objects.filter(user=user).exclude(exclusion=Exclusion.MEMORY)
    ids = tally.found(remembered, [row.fields.get("source_id")]).values()
    message = Message.objects.filter(source__in=ids).select_related("conversation__agent").first()
    if message and state in State.values:
        fields = {"conversation_id": message.conversation_id, "state": state, "due_at": timezone.now()}
        reader = reader_lock(user, message.conversation.agent)
        FactTurn.objects.get_or_create(source_id=message.source_id, defaults={"reader": reader, **fields})
        words_strike(user, {message.source_id: _spans(row.fields.get("struck"))})


def fact_restore(tally: ExportTally, row: ExportRow) -> None:
    user, fields = tally.user, row.fields
    shared, sources = _statement(tally, row, Fact.objects.all(), is_sound=fields.get("subject") in Subject.values)
    agent = shared["agent"]
    meet(user, agent)
    reader_lock(user, agent)
    own = Fact.objects.of(user, agent)
    successors = tally.found(own, filter(None, [fields.get("replaced_by_id")]))
    ends_on = _day(fields.get("ends_on"))
    fact = Fact.objects.create(
        **shared,
        text=" ".join(text(fields["text"]).split())[:MAX_FACT_LENGTH],
        subject=fields["subject"],
        quote=" ".join(text(fields.get("quote")).split())[:MAX_QUOTE_LENGTH],
        turn=_turn(tally, fields.get("source_id"), sources, text(fields.get("quote"))),
        said_at=moment(fields.get("said_at")) or shared["created_at"],
        starts_on=ends_on and _day(fields.get("starts_on")),
        ends_on=ends_on,
        kept_local=bool(fields.get("kept_local")),
        sensitive=bool(fields.get("sensitive")),
        own_words=bool(fields.get("own_words")),
        replaced_by_id=next(iter(successors.values()), None),
    )
    FactSource.objects.bulk_create(FactSource(fact=fact, source_id=id) for id in sources.values())
    replaced = tally.found(own.unreplaced(), array(fields.get("replaced_ids"))).values()
    own.filter(pk__in=replaced).exclude(pk__in=[fact.pk, *successors.values()]).update(replaced_by=fact)
    for borrower in {tally.find_agent(id) for id in array(fields.get("lent_to"))} - {agent}:
        if borrower:
            Loan.objects.create(fact=fact, agent=borrower)
    # One that quotes a turn of this import goes with that turn, which spares what the person repeats later.
    if not (fact.turn_id and tally.run.additions.filter(source=fact.turn_id).exists()):
        tally.add(Addition.Kind.FACT, fact.pk, agent.pk)
    tally.created["facts"] += not fields.get("replaced_by_id")


def _turn(tally: ExportTally, old_id: object, sources: dict[UUID, UUID], quote: str) -> FactTurn | None:
    """The turn with the quote. Raises `LeftOut` if the person has removed this fact here."""
    if not old_id:
        return None
    turn = FactTurn.objects.filter(pk=sources.get(parsed(old_id))).first()
    is_ours = turn and tally.run.additions.filter(source=turn.pk).exists()
    if not turn or (not is_ours and _was_removed(turn, quote)):
        raise LeftOut(SkipReason.FORGOTTEN)
    return turn


def _was_removed(turn: FactTurn, quote: str) -> bool:
    said = Event.objects.filter(pk=turn.pk).values_list("said", flat=True).first() or ""
    quoted = clauses_of(quote, said)
    return turn.state == State.EXCLUDED or bool(turn.struck and not without(quoted, turn.struck))


def _spans(value: object) -> list[list[int]]:
    return [span for span in array(value) if isinstance(span, list) and [*map(type, span)] == [int, int]]


def _day(value: object) -> date | None:
    try:
        return date.fromisoformat(text(value)) if value else None
    except ValueError:
        raise LeftOut(SkipReason.BROKEN) from None


def insight_restore(tally: ExportTally, row: ExportRow) -> None:
    fields, insights = row.fields, Insight.objects.all()
    shared, sources = _statement(tally, row, insights, is_sound=fields.get("confidence") in Confidence.values)
    earlier = insights.of(shared["user"], shared["agent"]).filter(lineage=shared["lineage"], retired_at=None)
    earlier.update(retired_at=shared["created_at"])
    insight = insights.create(
        **shared,
        text=text(fields["text"])[:MAX_INSIGHT_LENGTH],
        confidence=fields["confidence"],
        corrected=bool(fields.get("corrected")),
        retired_at=moment(fields.get("retired_at")),
    )
    cited = set(map(parsed, array(fields.get("cited_source_ids"))))
    Evidence.objects.bulk_create(
        Evidence(insight=insight, source_id=id, cited=old in cited) for old, id in sources.items()
    )
    tally.add(Addition.Kind.INSIGHT, insight.pk, insight.agent_id)
    tally.created["insights"] += not insight.retired_at


def _statement(
    tally: ExportTally, row: ExportRow, kind: QuerySet, *, is_sound: bool
) -> tuple[dict[str, Any], dict[UUID, UUID]]:
    """The fields that every statement has, and its turns' ids here by their old ones. Raises `LeftOut`.

    A statement comes back only with every turn that was shown for it, so that it still goes with them.
    """
    user, fields = tally.user, row.fields
    agent = tally.agent_of(fields.get("agent_id"))
    if tally.find(kind.filter(user=user), fields.get("id")):
        raise LeftOut(SkipReason.ALREADY)
    tally.check_not_erased(fields.get("id"), Fact.KIND, Insight.KIND)
    if not user.memory_enabled:
        raise LeftOut(SkipReason.MEMORY_OFF)
    if not text(fields.get("text")) or not is_sound:
        raise LeftOut(SkipReason.BROKEN)
    remembered = Source.objects.filter(user=user, agent_id=agent.pk).exclude(exclusion=Exclusion.MEMORY)
    sources = tally.found(remembered, array(fields.get("source_ids")))
    if sources.keys() != set(map(parsed, array(fields.get("source_ids")))):
        raise LeftOut(SkipReason.FORGOTTEN)
    shared = {
        "id": tally.new_id(fields["id"]),
        "user": user,
        "agent": agent,
        "pinned": bool(fields.get("pinned")),
        "lineage": tally.key("lineage", parsed(fields.get("lineage"))),
        "created_at": moment_or_now(fields.get("created_at")),
    }
    return shared, sources
