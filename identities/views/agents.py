from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from identities import seeds
from identities.access import known_agent, usable_agent
from identities.agents import services
from identities.agents.avatars import avatar_response, avatar_save
from identities.agents.choices import CHOICES, agent_settings_of, agent_settings_update, has_heartbeat
from identities.agents.files import require_owner
from identities.models import Agent
from identities.views.forms import AgentForm, ChoicesForm
from multimind.accounts.http import SignedInRequest
from multimind.errors import explain
from multimind.privacy.erasure import preview
from multimind.versions.diffs import line_changes
from multimind.web.idempotency import key_of, redirects_once


def gallery(request: SignedInRequest) -> HttpResponse:
    known = Agent.objects.known_to(request.user)
    others = [agent for agent in known if agent.owner_id != request.user.pk]
    context = {
        "mine": [agent for agent in known if agent.owner_id == request.user.pk],
        "published": [agent for agent in others if agent.is_usable_by(request.user)],
        "withdrawn": [agent for agent in others if not agent.is_usable_by(request.user)],
        "starters": seeds.starters_for(request.user),
    }
    return render(request, "identities/gallery.html", context)


def new(request: SignedInRequest) -> HttpResponse:
    services.check_may_make(request.user)
    form = AgentForm(request.POST or None, request.FILES or None, user=request.user)
    if form.is_valid() and (agent := _save(request, form, None)):
        return redirect("chat:new", agent.pk)
    return render(request, "identities/new.html", {"form": form})


@require_POST
def from_starter(request: SignedInRequest, key: str) -> HttpResponse:
    return redirect(
        "chat:new", services.agent_from_starter(user=request.user, key=key, idempotency_key=key_of(request)).pk
    )


def settings(request: SignedInRequest, id: UUID) -> HttpResponse:
    agent = known_agent(request.user, id)
    context: dict[str, Any] = {
        "agent": agent,
        "choices": ChoicesForm(instance=agent_settings_of(request.user, agent)),
        "has_heartbeat": has_heartbeat(agent),
    }
    if request.method == "POST" or agent.owner_id == request.user.pk:
        require_owner(request.user, agent)
        shown = services.texts_of(agent) | {"model": agent.model_id}
        form = context["form"] = AgentForm(
            request.POST or None, request.FILES or None, user=request.user, initial=shown
        )
        if form.is_valid() and (newer := services.changed_since(agent, form.seen)):
            changes = [line for name, text in newer.items() for line in line_changes(text, form.cleaned_data[name])]
            context |= {"form": form.caught_up(newer), "stale": True, "changes": changes}
            return render(request, "identities/settings.html", context, status=409)
        if form.is_valid() and _save(request, form, agent):
            messages.success(request, _("Saved. It applies from the next message."))
            return redirect("identities:agent", id)
    return render(request, "identities/settings.html", context)


def _save(request: SignedInRequest, form: AgentForm, agent: Agent | None) -> Agent | None:
    """Makes or changes the agent. A refusal goes to the form."""
    png = form.cleaned_data["picture"]
    try:
        with transaction.atomic():
            if agent:
                services.agent_update(user=request.user, agent=agent, seen=form.seen, **form.changes)
            else:
                details = {name: form.cleaned_data[name] for name in form.DETAILS}
                agent = services.agent_create(user=request.user, idempotency_key=key_of(request), **details)
            if png or form.cleaned_data["remove_picture"]:
                avatar_save(user=request.user, agent=agent, png=png)
    except ValidationError as error:
        form.add_error(None, explain(error))
        return None
    return agent


@require_POST
def choices(request: SignedInRequest, id: UUID) -> HttpResponse:
    """Sets the one switch that `choice` names, so that a page left open cannot set the others back."""
    agent, name = known_agent(request.user, id), request.POST.get("choice", "")
    if name not in CHOICES:
        return HttpResponse(status=400)
    agent_settings_update(user=request.user, agent=agent, **{name: name in request.POST})
    messages.success(request, _("Saved. It applies from the next message."))
    return HttpResponse(status=204)


def avatar(request: SignedInRequest, id: UUID) -> HttpResponse:
    return avatar_response(known_agent(request.user, id))


@require_POST
def duplicate(request: SignedInRequest, id: UUID) -> HttpResponse:
    copy = services.agent_duplicate(
        user=request.user, agent=usable_agent(request.user, id), idempotency_key=key_of(request)
    )
    messages.success(request, _("This is your own copy. It has the files, and no profiles or memories."))
    return redirect("identities:agent", copy.pk)


@require_POST
def unpublish(request: SignedInRequest, id: UUID) -> HttpResponse:
    services.agent_update(user=request.user, agent=known_agent(request.user, id), published=False)
    messages.success(request, _("It is private again. Other people keep their conversations with it."))
    return redirect("identities:agent", id)


@redirects_once
def delete(request: SignedInRequest, id: UUID) -> HttpResponse:
    agent = known_agent(request.user, id)
    if request.method == "POST":
        return redirect("privacy:receipt", services.agent_delete(user=request.user, agent=agent).pk)
    shown = preview(services.agent_scope(request.user, agent))
    return render(request, "identities/delete.html", {"agent": agent, "preview": shown})
