"""Asking for a deletion, following it, and cancelling it during the grace period."""

from typing import Any
from uuid import UUID

from allauth.account.decorators import reauthentication_required
from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from identities.access import known_agent
from identities.models import Agent
from multimind.accounts.http import SignedInRequest, allowed_when_locked
from multimind.accounts.models import SitePolicy, User
from multimind.errors import Conflict, explain
from multimind.privacy import deletions
from multimind.privacy.erasure import preview, preview_with_offer, receipts_of
from multimind.privacy.models import DeletionRequest, Level
from multimind.privacy.scopes import Scope
from multimind.web.forms import errors_on
from multimind.web.idempotency import redirects_once


class AccountDeletionForm(forms.Form):
    confirm = forms.CharField(label=_("Type your username to confirm"))

    def __init__(self, *args: Any, user: User, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.username = self.fields["confirm"].help_text = user.username
        self.fields["confirm"].widget.attrs |= {"autocomplete": "off", "autocapitalize": "none"}

    def clean_confirm(self) -> None:
        if self.cleaned_data["confirm"] != self.username:
            raise forms.ValidationError(_("That is not your username."))


@reauthentication_required
@redirects_once
def ask(request: SignedInRequest, level: Level, agent_id: UUID | None = None) -> HttpResponse:
    user, data = request.user, request.POST if request.method == "POST" else None
    agent = known_agent(user, agent_id) if agent_id else None
    form = AccountDeletionForm(data, user=user) if level == Level.ACCOUNT else forms.Form(data)
    if form.is_valid():
        with errors_on(form):
            keep = "keep_agent" in request.POST
            return redirect(deletions.deletion_request(user=user, scope=level, agent_id=agent_id, keep_agent=keep))
    context = {
        "form": form,
        "level": level,
        "agent": agent,
        "usable": agent and agent.is_usable_by(user),
        "preview": (preview_with_offer if agent else preview)(Scope(user, level, agent_id), quotes=0),
        "grace_days": SitePolicy.current().grace_days,
    }
    return render(request, "privacy/delete.html", context)


@login_not_required
def status(request: HttpRequest, id: UUID) -> HttpResponse:
    """Shows a request's progress. Once the account is gone the address is enough, and the page names no one."""
    deletion = get_object_or_404(DeletionRequest, pk=id)
    if not deletion.is_readable_by(request.user.pk):
        if request.user.is_authenticated:
            raise Http404
        return redirect_to_login(request.path)
    agents = Agent.objects.known_to(request.user) if isinstance(request.user, User) else Agent.objects.none()
    agent = agents.filter(id=deletion.agent_id).first() if deletion.agent_id else None
    return render(request, "privacy/status.html", {"deletion": deletion, "agent": agent})


@allowed_when_locked
def locked(request: SignedInRequest) -> HttpResponse:
    if not request.user.locked:
        return redirect("privacy:centre")
    deletion = get_object_or_404(DeletionRequest.objects.open(), person_id=request.user.pk, scope=Level.ACCOUNT)
    return render(request, "privacy/status.html", {"deletion": deletion})


@require_POST
@allowed_when_locked
def cancel(request: SignedInRequest, id: UUID) -> HttpResponse:
    deletion = get_object_or_404(DeletionRequest, pk=id, person_id=request.user.pk)
    try:
        deletions.deletion_cancel(request=deletion)
    except Conflict as error:
        messages.error(request, explain(error))
        return redirect(deletion)
    if receipts_of(request.user).filter(created_at__gt=deletion.created_at).exists():
        messages.warning(request, _("Your account stays. Something else was erased meanwhile: see your receipts."))
    else:
        messages.success(request, _("Your account stays. Nothing was erased."))
    return redirect("privacy:centre")
