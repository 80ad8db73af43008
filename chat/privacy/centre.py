"""The privacy centre, the explanation and the export."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from identities.agents.choices import has_heartbeat
from identities.models import Agent, AgentSettings
from multimind.accounts.forms import ExpiryForm, PreferencesForm
from multimind.accounts.http import SignedInRequest, allowed_when_locked
from multimind.accounts.models import User
from multimind.accounts.people import preferences_update
from multimind.privacy.erasure import receipts_of
from multimind.privacy.export import export_download
from multimind.privacy.models import DeletionRequest

RECENT_RECEIPTS = 3


class ControlsForm(forms.ModelForm):
    class Meta(PreferencesForm.Meta):
        fields = ["memory_enabled"]


def centre(request: SignedInRequest) -> HttpResponse:
    user = request.user
    form = ControlsForm(request.POST if request.method == "POST" else None, instance=user)
    if form.is_valid():
        preferences_update(user=user, **form.cleaned_data)
        messages.success(request, _("Settings saved."))
        return redirect("privacy:centre")
    context = {
        "form": form,
        "expiry": ExpiryForm(instance=user),
        "agents": list(_agents(user)),
        "waiting": DeletionRequest.objects.open().filter(person_id=user.pk),
        "erasures": receipts_of(user)[:RECENT_RECEIPTS],
    }
    return render(request, "privacy/centre.html", context)


def _agents(user: User) -> Iterator[dict[str, Any]]:
    """Each agent that the person can have data with, and what they allow it."""
    saved = {row.agent_id: row for row in AgentSettings.objects.filter(user=user)}
    for agent in Agent.objects.known_to(user):
        settings = saved.get(agent.pk) or AgentSettings()
        writes_first = settings.heartbeat_enabled and has_heartbeat(agent)
        yield {"agent": agent, "usable": agent.is_usable_by(user), "settings": settings, "writes_first": writes_first}


@login_not_required
def explanation(request: HttpRequest) -> HttpResponse:
    return render(request, "privacy/explanation.html")


@allowed_when_locked
def export(request: SignedInRequest) -> StreamingHttpResponse:
    return export_download(request.user)
