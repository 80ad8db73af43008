"""The sidebar's folders, and what it does with the conversations that are ticked."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from chat.access import own_conversations, own_folder
from chat.conversations import folders
from chat.conversations.services import conversations_delete, conversations_scope
from chat.models import Conversation
from chat.views.forms import FolderForm, MoveForm
from multimind.accounts.http import SignedInRequest
from multimind.privacy.erasure import preview, preview_with_offer
from multimind.text import one_line
from multimind.web.events import PageEvent, done
from multimind.web.forms import errors_on, render_form
from multimind.web.idempotency import redirects_once


def name_folder(request: SignedInRequest, id: UUID | None = None) -> HttpResponse:
    """Makes a folder, or renames this one."""
    folder = own_folder(request.user, id) if id else None
    form = FolderForm(request.POST or None, initial={"name": folder and folder.name})
    if form.is_valid():
        with errors_on(form):
            if folder:
                folders.folder_rename(folder=folder, **form.cleaned_data)
            else:
                folders.folder_create(user=request.user, **form.cleaned_data)
            return done(PageEvent.CHAT_CHANGED)
    heading = _("Rename this folder") if folder else _("New folder")
    return render_form(request, "_form_dialog.html", form, heading=heading)


@require_POST
def delete(request: SignedInRequest, id: UUID) -> HttpResponse:
    folders.folder_delete(folder=own_folder(request.user, id))
    return done(PageEvent.CHAT_CHANGED)


# These are POSTs even where they only ask, because the ids can outgrow an address.


@require_POST
def move_selected(request: SignedInRequest) -> HttpResponse:
    user, chosen = request.user, _selected(request)
    form = MoveForm(request.POST if "confirmed" in request.POST else None)
    if form.is_valid():
        id, name = form.cleaned_data["folder"], one_line(form.cleaned_data["name"])
        folder = own_folder(user, id) if id else None
        if name:
            folder = folders.folders_of(user).filter(name=name).first() or folders.folder_create(user=user, name=name)
        folders.conversations_mark(user=user, ids=[each.pk for each in chosen], folder=folder)
        if folder:
            messages.success(request, _("Moved to “%(folder)s”.") % {"folder": folder})
        return done(PageEvent.SELECTION_USED, PageEvent.CHAT_CHANGED)
    return render_form(request, "chat/_move.html", form, chosen=chosen, folders=folders.folders_of(user))


@require_POST
def archive_selected(request: SignedInRequest) -> HttpResponse:
    ids, archived = [each.pk for each in _selected(request)], request.POST.get("archive") != "off"
    folders.conversations_mark(user=request.user, ids=ids, archived=archived)
    if archived:
        text = ngettext("%(count)d chat was archived.", "%(count)d chats were archived.", len(ids))
        messages.success(request, text % {"count": len(ids)})
    return done(PageEvent.SELECTION_USED, PageEvent.CHAT_CHANGED)


@require_POST
@redirects_once
def delete_selected(request: SignedInRequest) -> HttpResponse:
    """Asks, then erases. One agent's own writing is offered, as for one conversation. Several keep theirs."""
    chosen = _selected(request)
    ids, is_mixed = [each.pk for each in chosen], len({each.agent_id for each in chosen}) > 1
    if "confirmed" in request.POST:
        keep = is_mixed or "keep_agent" in request.POST
        return redirect("privacy:receipt", conversations_delete(user=request.user, ids=ids, keep_agent=keep).pk)
    scope = conversations_scope(request.user, ids, keep_agent=is_mixed)
    shown = preview(scope) if is_mixed else preview_with_offer(scope)
    return render(request, "chat/_delete_selected.html", {"chosen": chosen, "preview": shown, "is_mixed": is_mixed})


def _selected(request: SignedInRequest) -> list[Conversation]:
    ids = request.POST.getlist("chosen")
    if not ids:
        raise ValidationError(_("Tick at least one chat first."))
    if len(ids) > folders.MAX_SELECTED:
        raise ValidationError(_("Tick at most %(limit)d chats at a time.") % {"limit": folders.MAX_SELECTED})
    return own_conversations(request.user, [forms.UUIDField().clean(id) for id in ids])
