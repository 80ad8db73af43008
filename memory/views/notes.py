"""A note is addressed by the id of its present value, so that its key stays out of addresses."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from identities.access import known_agent
from identities.models import Agent
from memory import notes
from memory.forms import NoteForm
from multimind.accounts.http import SignedInRequest
from multimind.accounts.models import User
from multimind.documents.models import Entry
from multimind.documents.writing import Writer
from multimind.errors import explain


def write(request: SignedInRequest, id: UUID, note_id: UUID | None = None) -> HttpResponse:
    agent = known_agent(request.user, id)
    kept = notes.notes_of(request.user, agent).fields
    key = _key_of(request.user, agent, note_id) if note_id else ""
    form = NoteForm(request.POST or None, taken=kept, initial={"key": key, "value": kept.get(key)} if key else {})
    if form.is_valid():
        try:
            note = {form.cleaned_data["key"]: form.cleaned_data["value"]}
            notes.notes_write(by=Writer(request.user), agent=agent, notes=note)
        except ValidationError as error:
            form.add_error("value", explain(error))
        else:
            messages.success(request, _("Saved. It applies from the next message."))
            return trigger_client_event(HttpResponse(status=204), "notes-changed")
    context = {"form": form, "heading": _("Edit this note") if key else _("New note")}
    return render(request, "_form_dialog.html", context, status=400 if form.errors else 200)


@require_POST
def erase(request: SignedInRequest, id: UUID, note_id: UUID) -> HttpResponse:
    agent = known_agent(request.user, id)
    erasure = notes.note_erase(user=request.user, agent=agent, key=_key_of(request.user, agent, note_id))
    return redirect(reverse("privacy:receipt", args=[erasure.pk], query={"next": reverse("memory:page", args=[id])}))


def _key_of(user: User, agent: Agent, note_id: UUID) -> str:
    return get_object_or_404(Entry, document=notes.notebook_with(user, agent).id, pk=note_id).name
