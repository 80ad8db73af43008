"""The facts on the memory page, their dialogs, and the chat's line on what was learnt."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Q, prefetch_related_objects
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from identities.access import known_agent
from identities.agents.choices import agent_settings_of
from identities.models import Agent
from memory.facts import lending, progress, services
from memory.models import Fact, Subject
from memory.views.forms import FactForm, LendingForm, LoanForm, NewsForm
from memory.views.saved import tell_saved
from multimind.accounts.http import SignedInRequest
from multimind.accounts.models import User
from multimind.accounts.people import preferences_update
from multimind.privacy.rows import kept_local
from multimind.web.events import PageEvent, done, firing
from multimind.web.forms import cleaned, errors_on, render_form

SHOWN_PER_GROUP = 8
PAST = "past"


def facts_context(user: User, agent: Agent, opened: str = "") -> dict[str, Any]:
    """Facts by subject. Each group shows its first few, and the `opened` one all."""
    current = services.facts_of(user, agent).order_by("-pinned", "-said_at", "id")
    groups = [(subject.value, str(subject.label), current.filter(subject=subject)) for subject in Subject]
    gone_by = Q(replaced_by__isnull=False, stands_in=False) | Q(ends_on__lt=user.today)
    groups.append((PAST, _("No longer true, or past"), services.facts_of(user, agent, past=True).filter(gone_by)))
    shown = [
        {"key": key, "title": title, "count": count, "facts": list(facts if key == opened else facts[:SHOWN_PER_GROUP])}
        for key, title, facts in groups
        if (count := facts.count())
    ]
    borrowed = [fact for fact in lending.known_by(user, agent) if fact.agent_id != agent.pk]
    prefetch_related_objects(borrowed, "agent")
    return {"fact_groups": shown, "opened": opened, "borrowed": borrowed}


def reading_context(user: User, agent: Agent) -> dict[str, Any]:
    return {"reading": progress.reading_status(user, agent), "remembers": agent_settings_of(user, agent).remembers}


def facts(request: SignedInRequest, id: UUID) -> HttpResponse:
    agent = known_agent(request.user, id)
    context = facts_context(request.user, agent, request.GET.get("opened", ""))
    return render(request, "memory/_facts.html", {"agent": agent} | context)


def reading(request: SignedInRequest, id: UUID) -> HttpResponse:
    """How the reading stands. A POST starts, pauses or resumes it first."""
    user, agent = request.user, known_agent(request.user, id)
    match request.POST.get("action"):
        case "read" | "agree" as action:
            progress.facts_refresh(user=user, agent=agent, history=action == "agree")
        case "pause" | "resume" as action:
            progress.history_pause(user=user, agent=agent, paused=action == "pause")
    response = render(request, "memory/_reading.html", {"agent": agent} | reading_context(user, agent))
    return firing(response, PageEvent.FACTS_CHANGED)


def write(request: SignedInRequest, id: UUID, fact_id: UUID | None = None) -> HttpResponse:
    """The dialog that adds a fact, or corrects one."""
    user, agent = request.user, known_agent(request.user, id)
    fact = get_object_or_404(Fact.objects.of(user, agent).unreplaced(), pk=fact_id) if fact_id else None
    initial = model_to_dict(fact, ["text", "subject", "sensitive"]) | {"date": fact.ends_on} if fact else {}
    form = FactForm(request.POST or None, initial=initial)
    if form.is_valid():
        with errors_on(form, "text"):
            if fact:
                services.fact_correct(user=user, agent=agent, fact_id=fact.pk, **form.cleaned_data)
            else:
                services.fact_add(user=user, agent=agent, **form.cleaned_data)
            tell_saved(request, agent, is_memory=True)
            return done(PageEvent.FACTS_CHANGED)
    heading = _("Correct this fact") if fact else _("Add a fact")
    return render_form(request, "_form_dialog.html", form, heading=heading)


@require_POST
def pin(request: SignedInRequest, id: UUID, fact_id: UUID) -> HttpResponse:
    agent = known_agent(request.user, id)
    services.fact_pin(user=request.user, agent=agent, fact_id=fact_id, pinned="pinned" in request.POST)
    return done(PageEvent.FACTS_CHANGED)


def lend(request: SignedInRequest, id: UUID, fact_id: UUID) -> HttpResponse:
    user, agent = request.user, known_agent(request.user, id)
    fact = get_object_or_404(Fact.objects.of(user, agent).distinct_statements(), pk=fact_id)
    form = LendingForm(request.POST if request.method == "POST" else None, fact=fact)
    if form.is_valid():
        for borrower_id, lent in form.changes.items():
            lending.loan_set(user=user, agent=agent, fact_id=fact.pk, borrower_id=borrower_id, lent=lent)
        tell_saved(request, agent, is_memory=True)
        return done(PageEvent.FACTS_CHANGED)
    context = {"fact": fact, "local": kept_local([fact]), "choices": agent_settings_of(user, agent)}
    return render_form(request, "memory/_lending.html", form, heading=_("Lend this fact"), **context)


@require_POST
def loan(request: SignedInRequest, id: UUID, fact_id: UUID) -> HttpResponse:
    """One tick in the sharing grid."""
    user, agent = request.user, known_agent(request.user, id)
    lending.loan_set(user=user, agent=agent, fact_id=fact_id, **cleaned(LoanForm(request.POST)))
    tell_saved(request, agent, is_memory=True)
    return HttpResponse(status=204)


@require_POST
def offer(request: SignedInRequest, id: UUID, fact_id: UUID) -> HttpResponse:
    """The person's answer to the suggestion that they lend this agent a fact."""
    user, agent = request.user, known_agent(request.user, id)
    if request.POST.get("answer") == "lend":
        lending.offer_accept(user=user, agent=agent, fact_id=fact_id)
        messages.success(request, _("Lent to %(name)s. Regenerate the reply to have it used.") % {"name": agent.name})
    else:
        lending.offer_decline(user=user, agent=agent, fact_id=fact_id)
    if request.POST.get("answer") == "never":
        preferences_update(user=user, suggests_loans=False)
        messages.success(request, _("No more loans will be suggested. You can change that in Settings."))
    return done(PageEvent.THREAD_CHANGED, PageEvent.CHAT_CHANGED)


@require_POST
def news(request: SignedInRequest, id: UUID) -> HttpResponse:
    """Undoes the learning of one fact or, if none is named, puts the line away."""
    user, agent = request.user, known_agent(request.user, id)
    given = cleaned(NewsForm(request.POST))
    if fact_id := given["undo"]:
        services.fact_remove(user=user, agent=agent, fact_id=fact_id)
        messages.success(request, _("Undone. Those words stay in the chat, and are no longer recalled."))
    else:
        services.news_dismiss(user=user, agent=agent, conversation_id=given["conversation"])
    return done(PageEvent.CHAT_CHANGED)
