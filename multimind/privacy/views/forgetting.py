"""Searching for a topic, confirming a choice, and receipts. A topic travels only by POST, to stay out of addresses."""

from uuid import UUID

from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from multimind.accounts.http import SignedInRequest
from multimind.privacy import forgetting, topics
from multimind.privacy.erasure import preview, receipts_of
from multimind.privacy.forms import ChoiceForm, SearchForm
from multimind.privacy.registry import known_agents
from multimind.privacy.scopes import TURN

RECEIPTS_PER_PAGE = 30


def search(request: SignedInRequest) -> HttpResponse:
    form = SearchForm(request.POST or None, user=request.user, initial={"agent": request.GET.get("agent")})
    matches = topics.search(request.user, form.topic) if form.is_valid() else None
    return render(request, "privacy/forget.html", {"form": form, "matches": matches})


def confirm(request: SignedInRequest) -> HttpResponse:
    if request.method != "POST":
        return redirect("privacy:forget")
    form, back = ChoiceForm(request.POST), _way_back(request)
    if form.is_valid():
        try:
            return _erase(request, form, back) if form.cleaned_data["confirmed"] else _ask(request, form, back)
        except ValidationError as error:
            form.add_error(None, error)
    return render(request, "privacy/confirm.html", {"form": form, "next": back}, status=400)


def _ask(request: SignedInRequest, form: ChoiceForm, back: str) -> HttpResponse:
    items = form.cleaned_data["items"]
    context = {"form": form, "next": back, "doomed": preview(forgetting.scope_of_items(request.user, items))}
    if any(kind == TURN for kind, _id in items):
        from_memory = preview(forgetting.scope_of_items(request.user, items, keep_messages=True))
        context |= {"has_messages": True, "doomed_in_memory": from_memory}
    return render(request, "privacy/confirm.html", context)


def _erase(request: SignedInRequest, form: ChoiceForm, back: str) -> HttpResponse:
    choice, searched = form.cleaned_data, SearchForm(request.POST, user=request.user)
    scope = forgetting.scope_of_items(request.user, choice["items"], keep_messages=choice["keep_messages"])
    erasure = forgetting.forget(scope=scope, topic=searched.topic if searched.is_valid() else None)
    return redirect(reverse("privacy:receipt", args=[erasure.pk], query={"next": back} if back else None))


def receipt(request: SignedInRequest, id: UUID) -> HttpResponse:
    erasure = get_object_or_404(receipts_of(request.user), pk=id)
    agent = known_agents(request.user).get(erasure.agent_id) if erasure.agent_id else None
    return render(request, "privacy/receipt.html", {"erasure": erasure, "agent": agent, "next": _way_back(request)})


def receipts(request: SignedInRequest) -> HttpResponse:
    page = Paginator(receipts_of(request.user), RECEIPTS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "privacy/receipts.html", {"page": page})


def _way_back(request: SignedInRequest) -> str:
    url = request.POST.get("next") or request.GET.get("next", "")
    return url if url_has_allowed_host_and_scheme(url, request.get_host(), request.is_secure()) else ""
