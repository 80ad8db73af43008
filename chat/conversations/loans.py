"""Facts that a group's members lend it. A loan is a reference, which ends with the fact or with the membership."""

from collections.abc import Collection
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, Q
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from chat.models import Conversation, Membership
from identities.models import AgentSettings
from memory.facts.queue import reader_lock
from memory.models import Fact, FactQuerySet, GroupLoan
from multimind.accounts.models import User
from multimind.database.choices import lasting
from multimind.database.locks import writing


def facts_lent_to(group_id: UUID) -> FactQuerySet:
    """What the group's agent is told and its members can read, by owner. None is lent while its own memory is off."""
    members = Membership.objects.filter(conversation=group_id, user__memory_enabled=True, user__locked=False)
    off = AgentSettings.objects.filter(user=OuterRef("user"), agent=OuterRef("agent"), memory_enabled=False)
    lent = Fact.objects.filter(_on_loan(group_id), ~Exists(off), user__in=members.values("user")).unreplaced()
    return lent.select_related("user").order_by("user__username", "said_at", "id")


def lendable_facts(user: User, group: Conversation) -> FactQuerySet:
    """The person's facts that hold now, with all their agents, and any other that the group has. Each has `is_lent`."""
    own = Fact.objects.filter(user=user)
    offered = own.filter(Q(pk__in=own.current(user.today).values("pk")) | _on_loan(group.pk))
    return offered.annotate(is_lent=_on_loan(group.pk)).select_related("agent").order_by("agent", "subject", "said_at")


def _on_loan(group_id: UUID) -> Exists:
    return Exists(GroupLoan.objects.filter(fact=OuterRef("pk"), conversation_id=group_id, ended=False))


def group_loan_set(*, user: User, fact_id: UUID, group_id: UUID, lent: bool) -> None:
    """Begins or ends one loan."""
    facts = Fact.objects.filter(user=user).distinct_statements()
    own_place = Membership.objects.filter(user=user, conversation=group_id, conversation__group=True)
    with writing(user.pk):
        # This shows the change on the others' open pages, and waits for a removal that is under way.
        Conversation.objects.filter(pk__in=own_place.values("conversation")).update(updated_at=timezone.now())
        reader_lock(user, get_object_or_404(facts, pk=fact_id).agent)
        fact = get_object_or_404(facts, pk=fact_id)
        if not lent:
            _loan_end(person_id=user.pk, lineage=fact.lineage, conversation_id=group_id)
        elif own_place.exists():
            GroupLoan.objects.update_or_create(fact=fact, conversation_id=group_id, defaults={"ended": False})
        else:
            raise ValidationError({"lent_to_groups": _("A fact can be lent only to groups that you are in.")})


def fact_lend_to_groups(*, user: User, fact: Fact, to: Collection[UUID]) -> None:
    """Lends the fact to exactly these groups."""
    with writing(user.pk):
        holding = set(fact.group_loans.filter(ended=False).values_list("conversation_id", flat=True))
        for group_id in sorted(holding ^ set(to)):
            group_loan_set(user=user, fact_id=fact.pk, group_id=group_id, lent=group_id in to)


@lasting("group_loan_ended")
def _loan_end(*, person_id: UUID, lineage: UUID, conversation_id: UUID) -> None:
    loans = GroupLoan.objects.filter(fact__user=person_id, fact__lineage=lineage, conversation_id=conversation_id)
    loans.update(ended=True)
