"""Searching for a topic, confirming a choice, and receipts. A topic travels only by POST, to stay out of addresses."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from cryptography.fernet import InvalidToken
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme, urlencode
from django.views.decorators.http import require_POST

from chat.forgetting import erasing, findings, keeping, subjects
from chat.forgetting.forms import ChoiceForm, SearchForm
from chat.models import ChatRole, Message
from identities.models import Agent
from memory.learning.withheld import clauses_of, without
from memory.models import Fact, FactTurn
from multimind.accounts.http import SignedInRequest
from multimind.database.sealing import seal, unseal
from multimind.privacy.erasure import preview, receipts_of
from multimind.privacy.scopes import CONVERSATION, EMPTIED, EVENT, TURN, Scope
from multimind.web.forms import errors_on
from multimind.web.idempotency import redirects_once

RECEIPTS_PER_PAGE = 30
MAX_QUOTES = 5
TOPIC_COOKIE = "topic"
TOPIC_SECONDS = 600


def search(request: SignedInRequest) -> HttpResponse:
    form = SearchForm(request.POST or None, user=request.user, initial={"agent": request.GET.get("agent")})
    matches = subjects.search(request.user, form.topic, ticked=form.ticked) if form.is_valid() else None
    return render(request, "privacy/forget.html", {"form": form, "matches": matches, "next": _way_back(request)})


@require_POST
def check(request: SignedInRequest) -> HttpResponse:
    """Lists, for a receipt, what would still be sent about the topic."""
    form = SearchForm(request.POST, user=request.user)
    if not form.is_valid():
        return HttpResponse(form.errors.as_text(), status=400, content_type="text/plain; charset=utf-8")
    context = {"matches": subjects.still_sent(request.user, form.topic), "is_check": True, "next": _way_back(request)}
    return render(request, "privacy/_matches.html", context)


def words(request: SignedInRequest, id: UUID) -> HttpResponse:
    """Lets the person tick sentences of a turn's message. Those of a `fact`, or of a removed one, start ticked."""
    message = get_object_or_404(Message, user=request.user, source=id, role=ChatRole.USER)
    text, facts = message.content, Fact.objects.filter(turn=id)
    chosen = [
        span for fact in facts if str(fact.pk) == request.GET.get("fact") for span in clauses_of(fact.quote, text)
    ]
    chosen += [span for turn in FactTurn.objects.filter(pk=id) for span in turn.struck]
    sentences = [(text[slice(*span)], without([span], chosen) != [list(span)]) for span in keeping.sentences_of(text)]
    back = _way_back(request) or reverse("chat:conversation", args=[message.conversation_id])
    return render(request, "privacy/words.html", {"message": message, "sentences": sentences, "next": back})


@redirects_once
def confirm(request: SignedInRequest) -> HttpResponse:
    if request.method != "POST":
        return redirect("privacy:forget")
    form, back = ChoiceForm(request.POST), _way_back(request)
    if form.is_valid():
        with errors_on(form):
            return _erase(request, form, back) if form.cleaned_data["confirmed"] else _ask(request, form, back)
    return render(request, "privacy/confirm.html", {"form": form, "next": back}, status=400)


def _ask(request: SignedInRequest, form: ChoiceForm, back: str) -> HttpResponse:
    kinds = {kind for kind, _id in form.cleaned_data["items"]}
    scope = _scope(request, form, keep_messages=False)
    kept, rest = form.kept(request.user)
    with keeping.as_if_kept(request.user, kept):
        context = {"form": form, "next": back, "preview": preview(scope), "emptied": findings.emptied(scope)}
    if kept:
        context["rest"] = rest
    elif kinds == {Fact.KIND}:
        context["quoting"] = Fact.objects.picked(scope).exclude(turn=None)[:MAX_QUOTES]
    elif kinds & {TURN, EVENT, CONVERSATION}:
        context["one_turn"] = len(form.cleaned_data["items"]) == 1 and next(iter(scope.picked(TURN)), None)
        from_memory = preview(_scope(request, form, keep_messages=True))
        only = kinds.isdisjoint({TURN, CONVERSATION})
        context |= {"has_messages": True, "preview_of_memory": from_memory, "from_memory_only": only}
    return render(request, "privacy/confirm.html", context)


def _scope(request: SignedInRequest, form: ChoiceForm, *, keep_messages: bool | None) -> Scope:
    """The scope of the form's items.

    What the person chose for the messages holds for turns and their memories alike.
    """
    items = [
        (TURN if kind == EVENT and keep_messages is False else kind, id) for kind, id in form.cleaned_data["items"]
    ]
    return erasing.scope_of_items(request.user, items, keep_messages=bool(keep_messages))


def _erase(request: SignedInRequest, form: ChoiceForm, back: str) -> HttpResponse:
    searched = SearchForm(request.POST, user=request.user)
    topic = searched.topic if searched.is_valid() else None
    scope = _scope(request, form, keep_messages=form.cleaned_data["keep_messages"])
    kept, _rest = form.kept(request.user) if scope.picked(TURN) else ({}, "")
    erasure = erasing.forget(scope=scope, topic=topic, remove_empty=form.cleaned_data["remove_empty"], kept=kept)
    if any(id in back for id in erasure.items.get(EMPTIED, ())):
        back = reverse("chat:home")
    address = reverse("privacy:receipt", args=[erasure.pk])
    response = redirect(f"{address}?{urlencode({'next': back})}" if back else address)
    if topic and any(erasure.receipt[left] for left in ("mentions_left", "mentions_elsewhere", "still_sent")):
        # The receipt offers to search again, and the site stores no topic. So the browser holds it for a while.
        options: dict[str, Any] = {"httponly": True, "samesite": "Strict", "secure": request.is_secure()}
        response.set_cookie(TOPIC_COOKIE, seal(topic.query), max_age=TOPIC_SECONDS, path=address, **options)
    return response


def receipt(request: SignedInRequest, id: UUID) -> HttpResponse:
    erasure = get_object_or_404(receipts_of(request.user), pk=id)
    agents = {str(agent.pk): agent for agent in Agent.objects.known_to(request.user)}
    context = {
        "erasure": erasure,
        "agent": agents.get(str(erasure.agent_id)),
        "elsewhere": [
            (agents.get(row["agent"]), row["count"]) for row in erasure.receipt.get("mentions_elsewhere", ())
        ],
        "next": _way_back(request),
    }
    with suppress(InvalidToken):
        context["query"] = unseal(request.COOKIES.get(TOPIC_COOKIE, ""))
    return render(request, "privacy/receipt.html", context)


def receipts(request: SignedInRequest) -> HttpResponse:
    page = Paginator(receipts_of(request.user), RECEIPTS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "privacy/receipts.html", {"page": page})


def _way_back(request: SignedInRequest) -> str:
    url = request.POST.get("next") or request.GET.get("next", "")
    return url if url_has_allowed_host_and_scheme(url, request.get_host(), request.is_secure()) else ""
