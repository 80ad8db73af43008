"""One run of the fact job: it reads a batch of one conversation's turns, and queues the next run."""

from collections.abc import Sequence
from datetime import date
from itertools import takewhile

from django.db.models import Exists, OuterRef
from django.utils import timezone

from memory.facts import comparing, plans, questions, queue, quotes, replacement
from memory.facts.comparing import ComparedFact
from memory.facts.nearness import FactBacklog
from memory.facts.questions import ProposedFact
from memory.index.terms import terms
from memory.learning import answers, asking
from memory.learning.asking import Asker, Stopped
from memory.learning.withheld import Withheld, rest_of, with_withheld
from memory.models import Event, Fact, FactReader, FactSource, FactTurn, Subject
from memory.models.facts import is_local_turn
from multimind.database.locks import writing
from multimind.privacy.rows import all_stand, kept_local
from multimind.text import count_tokens, fold

BATCH_TURNS = 12  # a fact goes with any turn of its batch, so batches stay small
BATCH_TOKENS = 2000
MAX_DOUBLINGS = 10

Outcome, State = FactReader.Outcome, FactTurn.State


def facts_read(reader: FactReader) -> None:
    batch: list[Event] = []
    try:
        if turns := _next_turns(reader):
            asker = _asker(reader, turns)
            batch = _batch(turns, asker.room(BATCH_TOKENS), reader)
            asked = _asked(asker, batch)
            facts = _read(reader, asker, batch, {turn: question for turn, (_before, question) in asked.items()})
            shown = {*batch, *(before for before, _question in asked.values())}
            _save(reader, batch, shown, _compare(reader, batch, facts))
    except Stopped as stop:
        if not (stop.outcome == Outcome.NO_MODEL and _put_off_local_turns(reader)):
            if stop.outcome:
                _note_failure(reader, [] if stop.outcome == Outcome.OVER_QUOTA else batch, stop.outcome)
            return
    FactBacklog(reader.user, reader.agent).embed_batch()
    if queue.due_turns().filter(reader=reader).exists():
        queue.reading_start(reader)


def _next_turns(reader: FactReader) -> list[Event]:
    """The oldest due turns of the most recent conversation that has any. New turns go before history.

    Either all of them are kept local or none is, since a fact belongs to every turn that was read with it.
    """
    due, events = queue.due_turns().filter(reader=reader), queue.readable(reader.user, reader.agent)
    if first := due.order_by("history", "-source__created_at").first():
        together = due.filter(conversation_id=first.conversation_id)
        together.exclude(Exists(events.filter(pk=OuterRef("pk")))).update(state=State.ASIDE)
        waiting = with_withheld(events.filter(pk__in=together.values("pk")))
        turns = list(waiting.order_by("created_at", "slot")[:BATCH_TURNS])
        local = kept_local(turns)
        return list(takewhile(lambda turn: (turn.pk in local) == (turns[0].pk in local), turns))
    return []


def _put_off_local_turns(reader: FactReader) -> bool:
    """Lets the turns that are kept local wait for a fit model, and the others pass them. Returns whether any may."""
    due = queue.due_turns().filter(reader=reader)
    with writing(reader.user_id):
        local = due.filter(is_local_turn())
        return due.exclude(pk__in=local).exists() and bool(
            local.update(due_at=timezone.now() + queue.PAUSE_AFTER_FAILURE)
        )


def _asker(reader: FactReader, turns: list[Event]) -> Asker:
    """The model to ask. Not every one is fit for it: a wrong fact would be in every later prompt."""
    asker = Asker.about(reader, turns)
    if not asker.target.reads_facts:
        raise Stopped(Outcome.NO_MODEL)
    return asker


def _batch(turns: list[Event], room: int, reader: FactReader) -> list[Event]:
    """The first of the turns, and those after it that fit and were said on the same day."""
    batch: list[Event] = []
    for turn in turns:
        room -= count_tokens(_words(turn)) + 5
        if batch and (room < 0 or _day(turn, reader) != _day(batch[0], reader)):
            break
        batch.append(turn)
    return batch


def _day(turn: Event, reader: FactReader) -> date:
    return turn.created_at.astimezone(reader.user.zone).date()


def _asked(asker: Asker, batch: list[Event]) -> dict[Event, tuple[Event, str]]:
    """For each turn that answers the agent's question, the turn before it and that question."""
    asked, events = {}, with_withheld(Event.objects.of(asker.learner.user, asker.learner.agent))
    for turn in (turn for turn in batch if answers.leans_on_question(turn.said)):
        earlier = events.filter(index=turn.index_id, thread=turn.thread, slot__lt=turn.slot).order_by("-slot")[:1]
        for before in asker.may_see(earlier):
            if not Withheld.of(before).struck and (span := answers.closing_question(before.replied)):
                asked[turn] = before, before.replied[slice(*span)].strip()
                asker.envelope.rows.add(before)
    return asked


def _words(turn: Event) -> str:
    return quotes.own_words(rest_of(turn.said, Withheld.of(turn).struck, quotes.GAP))


def _read(reader: FactReader, asker: Asker, batch: list[Event], asked: dict[Event, str]) -> list[Fact]:
    messages = {turn: (asked.get(turn, ""), words) for turn in batch if quotes.may_state(words := _words(turn))}
    if not messages:
        return []
    proposals = questions.read_proposals(asker.ask(questions.read([*messages.values()], _day(batch[0], reader))))
    if proposals is None:
        raise Stopped(Outcome.UNREADABLE)
    checked = (_checked(reader, proposal, messages) for proposal in proposals)
    return list({fold(fact.text): fact for fact in checked if fact}.values())


def _checked(reader: FactReader, proposal: ProposedFact, messages: dict[Event, tuple[str, str]]) -> Fact | None:
    """The proposal as a fact, if the person said its quote. A "yes" is sought first under the likeliest question."""
    about = set(terms(proposal.text))
    for turn, (asked, said) in sorted(messages.items(), key=lambda each: -len(about.intersection(terms(each[1][0])))):
        if quote := quotes.find(proposal.quote, said, is_answer=bool(asked)):
            starts_on, ends_on = plans.days_of(proposal, quote, _day(turn, reader))
            return Fact(
                user_id=reader.user_id,
                agent_id=reader.agent_id,
                text=proposal.text,
                subject=proposal.subject or (Subject.PLANS if starts_on else Subject.OTHER),
                quote=quote,
                turn_id=turn.pk,
                said_at=turn.created_at,
                starts_on=starts_on,
                ends_on=ends_on,
                sensitive=proposal.sensitive,
            )
    return None


def _compare(reader: FactReader, batch: list[Event], facts: list[Fact]) -> list[ComparedFact]:
    if not (facts and _is_intact(reader, batch)):
        return [ComparedFact(fact) for fact in facts]
    standing = Fact.objects.of(reader.user, reader.agent).filter(replaced_by=None)  # a hidden one may return
    asker = _asker(reader, batch)
    old = asker.may_see(standing.exclude(ends_on__lt=_day(batch[0], reader)))
    return comparing.compare(reader, asker, facts, old, asker.room(BATCH_TOKENS))


def _is_intact(reader: FactReader, batch: Sequence[Event]) -> bool:
    queued = reader.turns.filter(pk__in=[turn.pk for turn in batch], state=State.QUEUED)
    present = with_withheld(Event.objects.filter(pk__in=queued.values("pk")))
    return {turn: _words(turn) for turn in present} == {turn: _words(turn) for turn in batch}


def _save(reader: FactReader, batch: list[Event], shown: set[Event], compared: list[ComparedFact]) -> None:
    with writing(reader.user_id):
        if not asking.lock_if_allowed(reader):
            raise Stopped
        if not (_is_intact(reader, batch) and all_stand(shown)):
            return
        turns = reader.turns.filter(pk__in=[turn.pk for turn in batch])
        is_news = turns.filter(history=False).exists()
        for new in compared:
            new.fact.is_news = is_news
            _adopt(reader, new, shown)
        replacement.view_update(reader.user_id, reader.agent_id)
        turns.update(state=State.READ, failures=0)
        FactReader.objects.filter(pk=reader.pk).update(outcome=Outcome.DONE, read_at=timezone.now())


def _adopt(reader: FactReader, new: ComparedFact, shown: set[Event]) -> None:
    fact, own = new.fact, Fact.objects.of(reader.user, reader.agent)
    if own.filter(turn=fact.turn_id, text=fact.text).exists():
        return  # its turn is being read a second time
    standing = own.filter(replaced_by=None)
    repeated = standing.filter(pk__in=[old.pk for old in new.repeated]) | standing.filter(text__iexact=fact.text)
    contradicted = standing.filter(pk__in=[old.pk for old in new.contradicted])
    replacement.settle(fact, repeated=list(repeated), contradicted=list(contradicted))
    FactSource.objects.bulk_create(FactSource(fact=fact, source_id=turn.pk) for turn in shown)


def _note_failure(reader: FactReader, batch: list[Event], outcome: str) -> None:
    """Leaves the batch unread. It waits twice as long each time, so it neither blocks others nor runs up a bill."""
    now = timezone.now()
    with writing(reader.user_id):
        FactReader.objects.filter(pk=reader.pk).update(outcome=outcome, read_at=now)
        turns = reader.turns.filter(pk__in=[turn.pk for turn in batch])
        failures = min(max(turns.values_list("failures", flat=True), default=0) + 1, MAX_DOUBLINGS)
        turns.update(failures=failures, due_at=now + queue.PAUSE_AFTER_FAILURE * 2**failures)
