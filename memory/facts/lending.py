"""Letting other agents know one fact. A loan is a reference, so it ends with the fact and leaves no copy.

The site may suggest a loan to the person. The agent is told nothing of that.
"""

from collections import defaultdict
from collections.abc import Collection
from operator import attrgetter
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from identities.agents.choices import meet
from identities.models import Agent, AgentSettings
from memory.facts import nearness
from memory.facts.queue import reader_lock
from memory.facts.services import with_details
from memory.models import Fact, FactQuerySet, Loan, LoanOffer, Subject
from multimind.accounts.models import User
from multimind.database.choices import lasting
from multimind.database.locks import writing

MAX_OFFERED = 2  # under one reply


def borrowers_for(fact: Fact) -> QuerySet[Agent]:
    """The agents that it can be lent to, with any that has it already."""
    holding = Q(pk__in=fact.loans.filter(ended=False).values("agent"))
    usable = Q(pk__in=Agent.objects.usable_by(fact.user).values("pk"))
    return Agent.objects.filter(usable | holding).exclude(pk=fact.agent_id)


def fact_lend(*, user: User, agent: Agent, fact_id: UUID, to: Collection[UUID]) -> Fact:
    """Lends the fact to exactly these agents."""
    with writing(user.pk):
        reader_lock(user, agent)
        fact = get_object_or_404(Fact.objects.of(user, agent).distinct_statements(), pk=fact_id)
        borrowers = list(borrowers_for(fact).filter(pk__in=to))
        if len(borrowers) < len(set(to)):
            raise ValidationError({"lent_to": _("A fact can be lent only to other agents that you can talk to.")})
        if ending := list(fact.loans.filter(ended=False).exclude(agent__in=borrowers).values_list("agent", flat=True)):
            _loans_end(person_id=user.pk, lineage=fact.lineage, agent_ids=ending)
        for borrower in borrowers:
            meet(user, borrower)
            Loan.objects.update_or_create(fact=fact, agent=borrower, defaults={"ended": False})
    return fact


@lasting("loans_ended")
def _loans_end(*, person_id: UUID, lineage: UUID, agent_ids: list[UUID]) -> None:
    Loan.objects.filter(fact__user=person_id, fact__lineage=lineage, agent__in=agent_ids).update(ended=True)


def loan_set(*, user: User, agent: Agent, fact_id: UUID, borrower_id: UUID, lent: bool) -> None:
    """Begins or ends one loan, and leaves the fact's others."""
    with writing(user.pk):
        reader_lock(user, agent)
        others = set(Loan.objects.filter(fact=fact_id, ended=False).values_list("agent", flat=True)) - {borrower_id}
        fact_lend(user=user, agent=agent, fact_id=fact_id, to=others | {borrower_id} if lent else others)


def lent_facts(user: User) -> FactQuerySet:
    """Every fact of the person's that is on loan."""
    lent = Fact.objects.filter(user=user).lent()
    return with_details(lent.select_related("agent").order_by("said_at", "id"))


def known_by(user: User, agent: Agent) -> list[Fact]:
    """The unreplaced facts that this agent may be told: its own, and those lent to it. Newest first.

    None is lent while its own agent's memory is off.
    """
    own_or_lent = Q(agent=agent) | Q(loans__agent=agent, loans__ended=False)
    # The join gives an own fact once for each of its loans.
    facts = set(Fact.objects.filter(own_or_lent, user=user).unreplaced())
    if lenders := {fact.agent_id for fact in facts} - {agent.pk}:
        off = AgentSettings.objects.filter(memory_enabled=False, user=user, agent__in=lenders)
        withheld = set(off.values_list("agent", flat=True))
        facts = {fact for fact in facts if fact.agent_id not in withheld}
    return sorted(facts, key=attrgetter("said_at", "id"), reverse=True)


def worth_lending(user: User, agent: Agent, message: str) -> list[Fact]:
    """Other agents' health or pinned facts that bear on a message, and were never offered or lent to this one.

    No outside embedder is asked.
    """
    if not user.suggests_loans:
        return []
    ours = {"fact": OuterRef("pk"), "agent": agent}
    settled = Q(Exists(Loan.objects.filter(**ours))) | Q(Exists(LoanOffer.objects.filter(**ours)))
    facts = _lendable(user).filter(Q(subject=Subject.HEALTH) | Q(pinned=True)).exclude(agent=agent).exclude(settled)
    return nearness.called_for(user, agent, message, list(facts), local_only=True)[:MAX_OFFERED]


def _lendable(user: User) -> FactQuerySet:
    memory_off = AgentSettings.objects.filter(user=user, agent=OuterRef("agent"), memory_enabled=False)
    return Fact.objects.filter(~Exists(memory_off), user=user).current(user.today)


def offers_make(*, agent: Agent, facts: Collection[Fact], reply_id: UUID) -> None:
    """Notes the offers of those facts that are still there, inside `writing`."""
    present = Fact.objects.filter(pk__in=[fact.pk for fact in facts])
    offers = (LoanOffer(fact=fact, agent=agent, reply_id=reply_id) for fact in present)
    LoanOffer.objects.bulk_create(offers, ignore_conflicts=True)


def open_offers(user: User, reply_ids: Collection[UUID]) -> dict[UUID | None, list[Fact]]:
    """The facts that are still on offer under each of these replies."""
    lent = Loan.objects.filter(fact=OuterRef("fact"), agent=OuterRef("agent"))
    offers = LoanOffer.objects.filter(~Exists(lent), fact__in=_lendable(user), reply_id__in=reply_ids)
    found = defaultdict(list)
    for offer in offers.select_related("fact__agent").order_by("pk") if user.suggests_loans else ():
        found[offer.reply_id].append(offer.fact)
    return found


def offer_accept(*, user: User, agent: Agent, fact_id: UUID) -> None:
    fact = get_object_or_404(_lendable(user), pk=fact_id, offers__agent=agent)
    loan_set(user=user, agent=fact.agent, fact_id=fact.pk, borrower_id=agent.pk, lent=True)


def offer_decline(*, user: User, agent: Agent, fact_id: UUID) -> None:
    with writing(user.pk):
        offer = get_object_or_404(LoanOffer, fact=fact_id, fact__user=user, agent=agent)
        offer.reply_id = None
        offer.save(update_fields=["reply_id"])
