from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from identities.access import known_agent
from identities.agents.choices import agent_settings_of
from identities.models import Agent
from memory.insights import services
from memory.models import Event, Insight
from memory.views.forms import InsightForm
from memory.views.saved import tell_saved
from multimind.accounts.http import SignedInRequest
from multimind.accounts.models import User
from multimind.privacy.rows import kept_local
from multimind.web.events import PageEvent, done
from multimind.web.forms import errors_on, render_form


def insights_context(user: User, agent: Agent) -> dict[str, Any]:
    standing = list(Insight.objects.standing(user, agent))
    evidence = services.evidence_for(standing)
    return {
        "insights": [(insight, evidence[insight.pk]) for insight in standing],
        "local": kept_local(standing),
        "run": services.run_status(user, agent),
        "can_refresh": agent_settings_of(user, agent).remembers and Event.objects.of(user, agent).exists(),
    }


def insights(request: SignedInRequest, id: UUID) -> HttpResponse:
    """The section by itself. A POST starts an analysis first."""
    agent = known_agent(request.user, id)
    if request.method == "POST":
        services.insights_refresh(user=request.user, agent=agent)
    return _section(request, agent)


@require_POST
def pin(request: SignedInRequest, id: UUID, insight_id: UUID) -> HttpResponse:
    agent = known_agent(request.user, id)
    services.insight_pin(user=request.user, agent=agent, insight_id=insight_id, pinned="pinned" in request.POST)
    return _section(request, agent)


def correct(request: SignedInRequest, id: UUID, insight_id: UUID) -> HttpResponse:
    agent = known_agent(request.user, id)
    insight = get_object_or_404(Insight.objects.of(request.user, agent).current(), pk=insight_id)
    form = InsightForm(request.POST or None, initial={"text": insight.text})
    if form.is_valid():
        with errors_on(form, "text"):
            services.insight_correct(user=request.user, agent=agent, insight_id=insight_id, **form.cleaned_data)
            tell_saved(request, agent, is_memory=True)
            return done(PageEvent.INSIGHTS_CHANGED)
    return render_form(request, "_form_dialog.html", form, heading=_("Correct this insight"))


def _section(request: SignedInRequest, agent: Agent) -> HttpResponse:
    return render(request, "memory/_insights.html", {"agent": agent} | insights_context(request.user, agent))
