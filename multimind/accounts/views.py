"""The settings area. Signing in and up is in `entrance`."""

from typing import Any
from uuid import UUID

from allauth.mfa.utils import is_mfa_enabled
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from multimind.accounts.confirming import confirm_first, must_confirm
from multimind.accounts.devices import describe, devices_of, devices_sign_out
from multimind.accounts.forms import ApiKeyForm, MemoryKeyForm, PreferencesForm
from multimind.accounts.http import SignedInRequest
from multimind.accounts.keys import key_create, key_revoke
from multimind.accounts.models import OpenIDProvider
from multimind.accounts.people import activate_preferences, preferences_update, shareable
from multimind.web.forms import errors_on


def general(request: SignedInRequest) -> HttpResponse:
    form = PreferencesForm(request.POST or None, instance=request.user)
    if form.is_valid():
        activate_preferences(preferences_update(user=request.user, **form.changes))
        messages.success(request, _("Settings saved."))
        return redirect("accounts:settings")
    return render(request, "accounts/general.html", {"form": form})


def security(request: SignedInRequest) -> HttpResponse:
    context = {
        "devices": [(device, describe(device)) for device in devices_of(request.user)],
        "has_second_factor": is_mfa_enabled(request.user),
        "has_providers": OpenIDProvider.objects.exists(),
        "sends_mail": settings.SENDS_MAIL,
    }
    return render(request, "accounts/security.html", context)


@require_POST
def sign_out_devices(request: SignedInRequest) -> HttpResponse:
    chosen = request.POST.getlist("device")
    devices_sign_out(user=request.user, ids=[each.pk for each in devices_of(request.user) if str(each.pk) in chosen])
    messages.success(request, _("Signed out there."))
    return redirect("accounts:security")


def keys(request: SignedInRequest) -> HttpResponse:
    user, for_memory, secret = request.user, "scope" in request.POST, ""
    forms: dict[str, Any] = {"form": ApiKeyForm(user=user), "memory_form": MemoryKeyForm(user=user)}
    typed = {"name": request.GET.get("name")}  # before a fresh sign-in was asked for
    form = (MemoryKeyForm if for_memory else ApiKeyForm)(request.POST or None, user=user, initial=typed)
    if form.is_valid():
        if not form.cleaned_data["agent_id"] and must_confirm(request):
            return confirm_first(request, then=reverse("accounts:keys", query={"name": form.cleaned_data["name"]}))
        with errors_on(form):
            # There is no redirect, so that the secret is in this one answer and is stored nowhere.
            secret = key_create(user=user, **form.cleaned_data)[1]
    if not secret:
        forms["memory_form" if for_memory else "form"] = form
    names = forms["memory_form"].agents
    context = forms | {
        "secret": secret,
        "for_memory": for_memory,
        "mcp_url": shareable(request, "/mcp"),
        "keys": [(key, names.get(key.agent_id)) for key in request.user.api_keys.all()],
        "openai_url": shareable(request, "/v1"),
    }
    return render(request, "accounts/keys.html", context)


@require_POST
def revoke_key(request: SignedInRequest, id: UUID) -> HttpResponse:
    key_revoke(user=request.user, key=get_object_or_404(request.user.api_keys, pk=id))
    messages.success(request, _("Key revoked."))
    return redirect("accounts:keys")
