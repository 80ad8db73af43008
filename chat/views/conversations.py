"""A conversation's menu and what it offers, and how long idle conversations are kept."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from chat.access import own_conversation
from chat.conversations.expiry import expiring, expiry_scope, idle_for
from chat.conversations.services import conversation_update, conversations_delete, conversations_scope
from chat.conversations.transcript import markdown_download
from chat.views.forms import TitleForm
from multimind.accounts.forms import ExpiryForm
from multimind.accounts.http import SignedInRequest
from multimind.accounts.people import preferences_update
from multimind.privacy.erasure import preview, preview_with_offer
from multimind.web.events import PageEvent, done
from multimind.web.forms import render_form
from multimind.web.idempotency import redirects_once

CONVERSATIONS_SHOWN = 200


def menu(request: SignedInRequest, id: UUID) -> HttpResponse:
    is_overdue = idle_for(request.user, request.user.keep_days).filter(pk=id).exists()
    return render(
        request, "chat/_menu.html", {"conversation": own_conversation(request.user, id), "is_overdue": is_overdue}
    )


def rename(request: SignedInRequest, id: UUID) -> HttpResponse:
    conversation = own_conversation(request.user, id)
    form = TitleForm(request.POST or None, initial={"title": conversation.title})
    if form.is_valid():
        conversation_update(user=request.user, conversation=conversation, **form.cleaned_data)
        return done(PageEvent.CHAT_CHANGED)
    return render_form(request, "chat/_rename.html", form)


@require_POST
def mark(request: SignedInRequest, id: UUID) -> HttpResponse:
    marks = {name: request.POST[name] == "on" for name in ("pinned", "archived") if name in request.POST}
    conversation_update(user=request.user, conversation=own_conversation(request.user, id), **marks)  # type: ignore[arg-type]
    if marks.get("archived"):
        messages.success(request, _("Archived. The agent still remembers it."))
    return done(PageEvent.CHAT_CHANGED)


def download(request: SignedInRequest, id: UUID) -> StreamingHttpResponse:
    return markdown_download(request.user, own_conversation(request.user, id))


@redirects_once
def delete(request: SignedInRequest, id: UUID) -> HttpResponse:
    conversation = own_conversation(request.user, id)
    if request.method == "POST":
        erasure = conversations_delete(user=request.user, ids=[id], keep_agent="keep_agent" in request.POST)
        return redirect("privacy:receipt", erasure.pk)
    shown = preview_with_offer(conversations_scope(request.user, [conversation.pk]))
    return render(request, "chat/_delete.html", {"conversation": conversation, "preview": shown})


def expiry(request: SignedInRequest) -> HttpResponse:
    """Sets how long idle conversations are kept. If that would erase any now, it shows them first."""
    user = request.user
    form = ExpiryForm(request.POST or None, initial={"keep_days": request.GET.get("keep_days", user.keep_days)})
    if not form.is_valid():
        return render_form(request, "chat/expiry.html", form)
    days = form.cleaned_data["keep_days"]
    due = expiring(user, days)
    if due.exists() and request.POST.get("shown") != str(days):
        context = {
            "form": form,
            "days": days,
            "due": due.select_related("agent")[:CONVERSATIONS_SHOWN],
            "count": due.count(),
            "preview": preview(expiry_scope(user, due), quotes=0),
        }
        return render(request, "chat/expiry.html", context)
    preferences_update(user=user, keep_days=days)
    messages.success(request, _("Settings saved."))
    return redirect("privacy:centre")
