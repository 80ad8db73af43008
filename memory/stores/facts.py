from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.db.models import Min, Q, QuerySet
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from identities.models import Agent
from memory.facts import queue, replacement
from memory.facts.erasing import facts_to_erase, meant_facts, words_strike, words_to_strike
from memory.models import Fact, FactQuerySet, FactReader, FactSource, FactTurn, FactVector, GroupLoan, Loan, LoanOffer
from memory.stores.effects import memory_changes
from multimind.accounts.models import User
from multimind.outbound.told import providers_told, since_the_day
from multimind.privacy.export import json_lines
from multimind.privacy.models import Level
from multimind.privacy.registry import Effect, ErasableRows, ExportFile, Match, Origin, Store, earliest, register
from multimind.privacy.scopes import Scope
from multimind.privacy.topics import Topic

MAX_NAMED = 10


@register
class FactStore(Store):
    models = (FactReader, FactTurn, Fact, FactSource, FactVector, Loan, LoanOffer)
    kinds = {Fact.KIND: _("Facts")}
    searchable = (Fact.KIND,)

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        yield ErasableRows("", _borrowed(scope))
        yield ErasableRows("", LoanOffer.objects.filter(scope.everything(), fact__user=scope.user))
        yield ErasableRows(Fact.KIND, facts_to_erase(scope), shown_by="text")
        yield ErasableRows("", FactSource.objects.filter(source__in=scope.forgotten_turns))
        yield ErasableRows("", FactTurn.objects.filter(source__in=scope.forgotten_turns))
        yield ErasableRows("", FactReader.objects.filter(scope.all_memory(), user=scope.user))

    def erase(self, scope: Scope) -> Counter[str]:
        if scope.level != Level.ITEMS:
            return super().erase(scope)
        agent_ids = set(facts_to_erase(scope).values_list("agent", flat=True))
        queue.read_afresh(_bystanders(scope))
        words_strike(scope.user, words_to_strike(scope))
        _keep_local(scope)
        _dormant_loans(scope).update(ended=True)
        GroupLoan.objects.filter(fact__in=_returning(scope)).update(ended=True)
        replacement.unlink(_ids(facts_to_erase(scope)))
        counts = super().erase(scope)
        for agent_id in agent_ids:
            replacement.view_update(scope.user.pk, agent_id)
        return counts

    def effects(self, scope: Scope) -> Iterator[Effect]:
        going = facts_to_erase(scope)
        yield from memory_changes(scope, going)
        if scope.level != Level.ACCOUNT:
            loans = Loan.objects.filter(Q(fact__in=going) | Q(pk__in=_borrowed(scope)), ended=False)
            for agent in Agent.objects.filter(pk__in=loans.values("agent")):
                text = gettext("%(agent)s is no longer told the facts among these that you lent it.")
                yield Effect(text % {"agent": agent.name})
        if scope.level == Level.AGENT and _borrowed(scope).filter(ended=False).exists():
            yield Effect(gettext("The facts that you lent it stay with the agents that learnt them."), stays=True)
        if scope.level == Level.ITEMS:
            yield from _effects_on_other_facts(scope)

    def origins(self, scope: Scope) -> Iterable[Origin]:
        return Fact.objects.picked(scope).order_by().values_list("agent_id").annotate(Min("said_at"))

    def beyond_reach(self, scope: Scope) -> dict[str, list[str]]:
        """The providers of the agents that the facts were ever lent to."""
        loans = Loan.objects.filter(fact__in=facts_to_erase(scope))
        return {"providers": providers_told(since_the_day(earliest(loans)) & Q(user=scope.user))}

    def search(self, user: User, topic: Topic) -> Iterator[Match]:
        """Finds facts by their words and quotes. A search of one agent also finds what is lent to it."""
        lent = Q(pk__in=Loan.objects.filter(agent=topic.agent_id, ended=False).values("fact"))
        facts = Fact.objects.filter(Q(agent=topic.agent_id) | lent if topic.agent_id else Q(), user=user)
        for fact in replace(topic, agent_id=None).among(facts, "text", "quote"):
            words = f"{fact.text} (“{fact.quote}”)" if fact.quote else fact.text
            yield Match(Fact.KIND, fact.id, topic.quote(words), fact.agent_id, fact.said_at)

    def export(self, user: User) -> Iterator[ExportFile]:
        done = Q(state__in=[FactTurn.State.READ, FactTurn.State.EXCLUDED]) | ~Q(struck=[])
        turns = FactTurn.objects.filter(done, reader__user=user).order_by("pk")
        yield json_lines("memory/fact-turns.jsonl", turns.values("source_id", "state", "struck").iterator())
        facts = Fact.objects.filter(user=user).order_by("created_at", "id")
        facts = facts.prefetch_related("evidence", "loans", "replaced")
        yield json_lines("memory/facts.jsonl", map(_exported, facts.iterator(chunk_size=200)))


def _borrowed(scope: Scope) -> QuerySet[Loan]:
    """The loans to an agent with which everything is erased."""
    return Loan.objects.filter(scope.everything(), fact__user=scope.user)


def _bystanders(scope: Scope) -> FactQuerySet:
    """The facts that go only because the model was shown a forgotten turn beside theirs."""
    return facts_to_erase(scope).exclude(pk__in=meant_facts(scope))


def _keep_local(scope: Scope) -> None:
    """Marks the facts that stay, and that were kept local only by a turn which goes."""
    local = FactSource.objects.filter(source__in=scope.forgotten_turns.filter(kept_local=True)).values("fact")
    Fact.objects.filter(pk__in=local, turn__source__kept_local=False).update(kept_local=True)


def _returning(scope: Scope) -> FactQuerySet:
    """The replaced facts that are about to hold again. Nobody who had them on loan has been told them since."""
    returning = [fact.pk for fact in replacement.left_behind(_ids(facts_to_erase(scope))) if not fact.replaced_by_id]
    return Fact.objects.filter(pk__in=returning, stands_in=False)


def _dormant_loans(scope: Scope) -> QuerySet[Loan]:
    return Loan.objects.filter(fact__in=_returning(scope), ended=False)


def _effects_on_other_facts(scope: Scope) -> Iterator[Effect]:
    going = facts_to_erase(scope)
    lineages = set(going.values_list("lineage", flat=True))
    for fact in [each for each in replacement.left_behind(_ids(going)) if not each.replaced_by_id][:MAX_NAMED]:
        if fact.lineage in lineages:
            text = gettext("The fact “%(fact)s” stays, because you also said it elsewhere.")
        else:
            text = gettext("The earlier fact “%(fact)s” holds again.")
        yield Effect(text % {"fact": fact.text}, stays=fact.lineage in lineages)
    for loan in _dormant_loans(scope).select_related("fact", "agent")[:MAX_NAMED]:
        text = gettext("“%(fact)s” was once lent to %(agent)s, who is not told it again unless you lend it anew.")
        yield Effect(text % {"fact": loan.fact.text, "agent": loan.agent.name})
    bystanders = _bystanders(scope).unreplaced()
    unreadable = Q(turn=None) | Q(turn__state=FactTurn.State.EXCLUDED)
    if count := bystanders.exclude(unreadable).count():
        text = ngettext(
            "%(count)d fact goes because it was read together with this. Its own turn is read afresh.",
            "%(count)d facts go because they were read together with this. Their own turns are read afresh.",
            count,
        )
        yield Effect(text % {"count": count})
    for fact in bystanders.filter(unreadable)[:MAX_NAMED]:
        text = gettext("“%(fact)s” was read together with this, and cannot be read afresh. Pin it first to keep it.")
        yield Effect(text % {"fact": fact.text})
    if words_to_strike(scope):
        text = gettext("The words that gave a fact stay in their conversation. They are no longer recalled or read.")
        yield Effect(text, stays=True)


def _ids(facts: FactQuerySet) -> list[UUID]:
    return list(facts.values_list("pk", flat=True))


def _exported(fact: Fact) -> dict[str, Any]:
    fields = (
        *("id", "agent_id", "text", "subject", "quote", "said_at", "starts_on", "ends_on"),
        *("pinned", "sensitive", "kept_local", "own_words", "lineage", "replaced_by_id", "created_at"),
    )
    return {name: getattr(fact, name) for name in fields} | {
        "source_id": fact.turn_id,
        "source_ids": [row.source_id for row in fact.evidence.all()],
        "replaced_ids": [old.pk for old in fact.replaced.all()],
        "lent_to": [loan.agent_id for loan in fact.loans.all() if not loan.ended],
    }
