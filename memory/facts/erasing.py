"""Which facts an erasure takes, and which words go out of recall with them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from identities.models import Agent
from memory.facts.queue import reader_lock
from memory.learning.withheld import clauses_of
from memory.models import Event, Fact, FactQuerySet, FactSource, FactTurn
from multimind.accounts.models import User
from multimind.database.choices import lasting
from multimind.llm.embedders import Span
from multimind.privacy.models import Level, Source
from multimind.privacy.scopes import Scope


def meant_facts(scope: Scope) -> FactQuerySet:
    """The picked facts, and the facts that quote a forgotten turn."""
    quoting = Q(turn__source__in=scope.forgotten_turns)
    return Fact.objects.filter(scope.all_memory() | Q(pk__in=Fact.objects.picked(scope)) | quoting, user=scope.user)


def facts_to_erase(scope: Scope) -> FactQuerySet:
    """All that go. One that the person has pinned, lent or corrected goes only with the turn that it quotes."""
    going = Fact.objects.to_erase(scope)
    if scope.level != Level.ITEMS:
        return going
    return going.exclude(_is_theirs(scope.user.pk)) | meant_facts(scope)


def words_to_strike(scope: Scope) -> dict[UUID, list[Span]]:
    """By turn, where the picked facts' quotes stand in the messages that stay in memory."""
    facts = Fact.objects.picked(scope).exclude(turn=None).exclude(turn__source__in=scope.forgotten_turns)
    said = dict(Event.objects.filter(pk__in=facts.values("turn")).values_list("pk", "said"))
    found: dict[UUID, list[Span]] = defaultdict(list)
    for turn_id, quote in facts.filter(turn__in=said).values_list("turn", "quote"):
        found[turn_id] += clauses_of(quote, said[turn_id])
    return found


def words_strike(user: User, spans: Mapping[UUID, Sequence[Sequence[int]]]) -> None:
    """Takes these words of each turn out of recall and of further reading."""
    for turn in FactTurn.objects.filter(pk__in=spans):
        if new := [list(span) for span in spans[turn.pk] if list(span) not in turn.struck]:
            _strike(person_id=user.pk, turn_id=turn.pk, conversation_id=turn.conversation_id, spans=new)


@lasting("words_struck")
def _strike(*, person_id: UUID, turn_id: UUID, conversation_id: UUID, spans: list[list[int]]) -> None:
    """A backup may be from before the turn was read. The words must then give no fact when it is."""
    source = Source.objects.select_related("user").filter(user=person_id, pk=turn_id).first()
    if source and (agent := Agent.objects.filter(pk=source.agent_id).first()):
        unread = {"conversation_id": conversation_id, "state": FactTurn.State.ASIDE, "due_at": timezone.now()}
        turn = reader_lock(source.user, agent).turns.get_or_create(source=source, defaults=unread)[0]
        turn.struck += spans
        turn.save(update_fields=["struck"])


def facts_hand_on(old_id: UUID, said: str, new_id: UUID, kept: str) -> None:
    """Has a turn with the words that are kept of another read in its place, and gives it the person's facts on them."""
    if not (old := FactTurn.objects.filter(pk=old_id).first()):
        return
    struck = [span for start, end in old.struck for span in clauses_of(said[start:end], kept)]
    state = FactTurn.State.QUEUED if old.state == FactTurn.State.READ else old.state
    same = {"reader": old.reader, "conversation_id": old.conversation_id}
    new = FactTurn.objects.create(source_id=new_id, state=state, struck=struck, due_at=timezone.now(), **same)
    for fact in old.facts.filter(_is_theirs(old.reader.user_id)):
        if clauses_of(fact.quote, kept):
            Fact.objects.filter(pk=fact.pk).update(turn=new)
            FactSource.objects.create(fact=fact, source_id=new_id)


def _is_theirs(user_id: UUID) -> Q:
    lent = Q(pk__in=Fact.objects.filter(user=user_id).lent().values("pk"))
    return Q(pinned=True) | Q(own_words=True) | lent
