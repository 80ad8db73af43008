"""A conversation's menu, and what it offers."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from chat.access import own_conversation
from chat.conversations.expiry import idle_for
from chat.conversations.services import conversation_delete, conversation_update, conversations_scope
from chat.conversations.transcript import markdown_download
from chat.views.forms import TitleForm
from multimind.accounts.http import SignedInRequest
from multimind.privacy.erasure import preview_with_offer
from multimind.web.events import PageEvent, done
from multimind.web.forms import render_form
from multimind.web.idempotency import redirects_once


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
        keep = "keep_agent" in request.POST
        return redirect(
            "privacy:receipt", conversation_delete(user=request.user, conversation=conversation, keep_agent=keep).pk
        )
    shown = preview_with_offer(conversations_scope(request.user, [conversation.pk]))
    return render(request, "chat/_delete.html", {"conversation": conversation, "preview": shown})
