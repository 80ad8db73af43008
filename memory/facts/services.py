"""What the person can do with their facts, and see of them."""

from datetime import date, timedelta
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import OuterRef, Prefetch, Subquery
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from identities.agents.choices import meet
from identities.models import Agent
from memory.embedding import embedding_start
from memory.facts.queue import reader_lock
from memory.facts.replacement import view_update
from memory.models import MAX_FACT_LENGTH, Event, Fact, FactQuerySet, GroupLoan, Loan, Subject
from multimind.accounts.models import User
from multimind.database.choices import lasting
from multimind.database.locks import writing
from multimind.privacy.erasure import erase
from multimind.privacy.models import Erasure
from multimind.privacy.scopes import Scope
from multimind.text import one_line

NEWS_LASTS = timedelta(days=7)


def facts_of(user: User, agent: Agent, *, past: bool = False) -> FactQuerySet:
    """What holds now, newest first, ready to be shown. `past` adds what was replaced, and plans that are over."""
    own = Fact.objects.of(user, agent)
    return with_details(own.distinct_statements() if past else own.current(user.today))


def with_details(facts: FactQuerySet) -> FactQuerySet:
    """Gives each its `message_id`, its `open_loans` and `open_group_loans`, and the facts that it `supersedes`."""
    message = Event.objects.filter(pk=OuterRef("turn")).values("message_ids__0")
    loans = Prefetch("loans", Loan.objects.filter(ended=False).select_related("agent").order_by("pk"), "open_loans")
    to_groups = Prefetch("group_loans", GroupLoan.objects.filter(ended=False).order_by("pk"), "open_group_loans")
    replaced = Prefetch("replaced", Fact.objects.distinct_statements().order_by("-said_at"), "supersedes")
    return facts.annotate(message_id=Subquery(message)).prefetch_related(loans, to_groups, replaced)


def fact_add(
    *, user: User, agent: Agent, text: str, subject: str = Subject.OTHER, date: date | None = None, **marks: bool
) -> Fact:
    """Adds a fact in the person's own words. It is past after its `date`. `marks` are `pinned` and `sensitive`."""
    fields = {"text": _cleaned(text), "subject": subject, **_days(subject, date), **marks}
    with writing(user.pk):
        meet(user, agent)
        reader_lock(user, agent)
        embedding_start(user.pk, agent.pk)
        return Fact.objects.create(user=user, agent=agent, said_at=timezone.now(), own_words=True, **fields)


def fact_correct(*, user: User, agent: Agent, fact_id: UUID, **changes: Any) -> Fact:
    """Changes `text`, `subject`, `date` or `sensitive`. New words or dates make a new row, with its pin and loans."""
    if "text" in changes:
        changes["text"] = _cleaned(changes["text"])
    with writing(user.pk):
        fact = _standing(user, agent, fact_id)
        if (day := changes.pop("date", fact.ends_on)) != fact.ends_on:
            changes |= _days(changes.get("subject", fact.subject), day)
        if changes.pop("sensitive", fact.sensitive) != fact.sensitive:
            fact.sensitive = not fact.sensitive
            _sensitive_set(person_id=user.pk, lineage=fact.lineage, sensitive=fact.sensitive)
        changes = {name: value for name, value in changes.items() if value != getattr(fact, name)}
        if changes.keys() <= {"subject"}:
            fact.subject = changes.get("subject", fact.subject)
            fact.save(update_fields=["subject"])
            return fact
        heir = fact.reworded(own_words=True, is_news=False, replaced_by_id=None, **changes)
        fact.loans.update(fact=heir)
        fact.group_loans.update(fact=heir)
        fact.offers.update(fact=heir)
        embedding_start(user.pk, agent.pk)
        fact.replaced.update(replaced_by=heir)
        Fact.objects.filter(pk=fact.pk).update(replaced_by=heir)
        view_update(user.pk, agent.pk)
        return heir


def fact_pin(*, user: User, agent: Agent, fact_id: UUID, pinned: bool) -> Fact:
    """Pins or unpins a fact. A pinned one is sent before all others."""
    with writing(user.pk):
        fact = _standing(user, agent, fact_id).pin(pinned)
        view_update(user.pk, agent.pk)
    return fact


def fact_remove(*, user: User, agent: Agent, fact_id: UUID) -> Erasure:
    """Erases it in every wording, and brings back what it replaced. Its words leave recall and further reading."""
    fact = get_object_or_404(Fact.objects.of(user, agent), pk=fact_id)
    return erase(Scope(user, agent_id=agent.pk, items={Fact.KIND: [fact.pk]}))


def news_of(user: User, agent: Agent, conversation_id: UUID | None = None) -> FactQuerySet:
    """What the agent has lately learnt, in any conversation or in one, that the person has not yet waved away."""
    news = Fact.objects.of(user, agent).unreplaced().filter(is_news=True, created_at__gte=timezone.now() - NEWS_LASTS)
    return news.filter(turn__conversation_id=conversation_id) if conversation_id else news


def news_dismiss(*, user: User, agent: Agent, conversation_id: UUID | None = None) -> None:
    with writing(user.pk):
        news_of(user, agent, conversation_id).update(is_news=False)


def _standing(user: User, agent: Agent, fact_id: UUID) -> Fact:
    """A fact that nothing has replaced, which stays so until the transaction ends."""
    reader_lock(user, agent)
    return get_object_or_404(Fact.objects.of(user, agent).unreplaced(), pk=fact_id)


@lasting("fact_sensitive")
def _sensitive_set(*, person_id: UUID, lineage: UUID, sensitive: bool) -> None:
    """Marks every telling of a fact, since each has words of its own to withhold."""
    Fact.objects.filter(user=person_id, lineage=lineage).update(sensitive=sensitive)


def _days(subject: str, day: date | None) -> dict[str, date | None]:
    """A state of health lasts until its day. Anything else is planned for it."""
    return {"starts_on": None if subject == Subject.HEALTH else day, "ends_on": day}


def _cleaned(text: str) -> str:
    if not 0 < len(text := one_line(text)) <= MAX_FACT_LENGTH:
        message = _("A fact needs between 1 and %(limit)d characters.")
        raise ValidationError({"text": message % {"limit": MAX_FACT_LENGTH}})
    return text
