"""The core blocks and the notes on the memory page.

A note is addressed by the id of its present value, so that its key stays out of addresses.
"""

from functools import partial
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from identities.access import known_agent
from identities.models import Agent
from identities.views.forms import posted_number
from identities.views.history import history_page
from memory import blocks, notes
from memory.models import Block
from memory.views.forms import NoteForm
from memory.views.saved import tell_saved
from multimind.accounts.http import SignedInRequest
from multimind.accounts.models import User
from multimind.errors import Conflict, explain
from multimind.text import storable
from multimind.versions.diffs import line_changes
from multimind.versions.models import Entry
from multimind.versions.writing import Writer
from multimind.web.events import PageEvent, done
from multimind.web.idempotency import redirects_once


@require_POST
def block_save(request: SignedInRequest, id: UUID, name: str) -> HttpResponse:
    agent = known_agent(request.user, id)
    block = blocks.standing_block(name, user=request.user, agent=agent)
    text, version = storable(request.POST.get("content", "")), posted_number(request.POST, "version")

    def answer(status: int, version: int, **problem: Any) -> HttpResponse:
        context = {"agent": agent, "core": block, "limit": blocks.LIMITS[name], "text": text, "version": version}
        return render(request, "memory/_block.html", context | problem, status=status)

    try:
        saved = blocks.block_set(by=Writer(request.user), agent=agent, name=name, content=text, version=version)
    except Conflict:
        return answer(409, block.version, stale=True, changes=list(line_changes(block.current.text, text)))
    except ValidationError as error:
        return answer(400, version, error=explain(error))
    tell_saved(request, agent, is_memory=name == Block.Name.HUMAN)
    return answer(200, saved.number)


def block_history(request: SignedInRequest, id: UUID, name: str) -> HttpResponse:
    agent = known_agent(request.user, id)
    block = blocks.standing_block(name, user=request.user, agent=agent, with_history=True)
    restore = partial(blocks.block_restore, by=Writer(request.user), agent=agent, name=name)
    then = reverse("memory:page", args=[id])
    return history_page(request, "memory/block_history.html", block, restore, then, agent=agent, core=block)


def note_write(request: SignedInRequest, id: UUID, note_id: UUID | None = None) -> HttpResponse:
    agent = known_agent(request.user, id)
    now = notes.notes_of(request.user, agent)
    key = _key_of(request.user, agent, note_id) if note_id else ""
    initial = {"version": now.number} | ({"key": key, "value": now.fields.get(key)} if key else {})
    form = NoteForm(request.POST or None, taken=now.fields, initial=initial)
    context: dict[str, Any] = {"form": form, "heading": _("Edit this note") if key else _("New note")}
    if form.is_valid():
        key, value, version = (form.cleaned_data[name] for name in ("key", "value", "version"))
        try:
            notes.notes_write(by=Writer(request.user), agent=agent, notes={key: value}, version=version)
        except Conflict:
            context |= {
                "form": NoteForm({"key": key, "value": value, "version": now.number}, taken=(), initial=initial),
                "stale": key in now.fields or "deleted",
                "changes": list(line_changes(now.fields.get(key, ""), value)),
            }
            return render(request, "_form_dialog.html", context, status=409)
        except ValidationError as error:
            form.add_error("value", explain(error))
        else:
            tell_saved(request, agent, is_memory=True)
            return done(PageEvent.NOTES_CHANGED)
    return render(request, "_form_dialog.html", context, status=400 if form.errors else 200)


def notes_history(request: SignedInRequest, id: UUID) -> HttpResponse:
    agent = known_agent(request.user, id)
    notebook = notes.notebook_with(request.user, agent)
    restore = partial(notes.notes_restore, by=Writer(request.user), agent=agent)
    return history_page(request, "memory/notes_history.html", notebook, restore, request.path, agent=agent)


@require_POST
@redirects_once
def note_erase(request: SignedInRequest, id: UUID, note_id: UUID) -> HttpResponse:
    agent = known_agent(request.user, id)
    erasure = notes.note_erase(user=request.user, agent=agent, key=_key_of(request.user, agent, note_id))
    return redirect(reverse("privacy:receipt", args=[erasure.pk], query={"next": reverse("memory:page", args=[id])}))


def _key_of(user: User, agent: Agent, note_id: UUID) -> str:
    return get_object_or_404(Entry, versioned=notes.notebook_with(user, agent).id, pk=note_id).name
