"""An agent's lore books. An entry is addressed by its place in one version of its book."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from identities.access import usable_agent
from identities.agents.files import file_delete, require_owner
from identities.agents.lorebooks import Book, LoreEntry, Settings, parse
from identities.lore import services
from identities.lore.services import StoredBook
from identities.views.lore_forms import BookSettingsForm, EntryForm, NewBookForm
from multimind.accounts.http import SignedInRequest
from multimind.errors import explain
from multimind.text import fold
from multimind.versions.reading import revision_at
from multimind.web.events import PageEvent, done
from multimind.web.forms import errors_on, render_form

PER_PAGE = 50


def page(request: SignedInRequest, id: UUID, book_id: UUID | None = None) -> HttpResponse:
    agent, query = usable_agent(request.user, id), request.GET.get("q", "").strip()
    books = services.books_of(agent)
    stored = services.book_at(agent, book_id) if book_id else next(iter(books), None)
    entries = [
        (place, entry, warnings)
        for place, (entry, warnings) in enumerate(
            zip(stored.book.entries, stored.warnings, strict=True) if stored else ()
        )
        if fold(query) in fold(" ".join([entry.title, *entry.keys, entry.content]))
    ]
    context = {
        "agent": agent,
        "is_owner": agent.owner_id == request.user.pk,
        "books": books,
        "stored": stored,
        "query": query,
        "entries": Paginator(entries, PER_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "identities/lore/page.html", context)


def new(request: SignedInRequest, id: UUID) -> HttpResponse:
    agent, form = usable_agent(request.user, id), NewBookForm(request.POST or None)
    if form.is_valid():
        with errors_on(form, "name"):
            made = services.book_create(user=request.user, agent=agent, name=form.cleaned_data["name"], book=Book())
            return HttpResponseClientRedirect(reverse("identities:lore-book", args=[id, made.file.pk]))
    return render_form(request, "_form_dialog.html", form, heading=_("New lore book"))


def settings(request: SignedInRequest, id: UUID, book_id: UUID) -> HttpResponse:
    stored = _own_book(request, id, book_id)
    form = BookSettingsForm(request.POST or None, initial=asdict(stored.book.settings))

    def changed(given: dict[str, Any]) -> Book:
        return replace(stored.book, settings=Settings(**given))

    return _dialog(request, stored, form, changed, "_form_dialog.html", _("Settings of this book"))


def entry(
    request: SignedInRequest, id: UUID, book_id: UUID, version: int = 0, number: int | None = None
) -> HttpResponse:
    """Adds or edits an entry. If it was changed elsewhere meanwhile, the edit is added beside that one."""
    stored = _own_book(request, id, book_id)
    old = None if number is None else _entry_at(stored, version, number)
    form = EntryForm(request.POST or None, initial=asdict(old or LoreEntry()))

    def changed(given: dict[str, Any]) -> Book:
        entries = list(stored.book.entries)
        if old and old in entries:
            entries[entries.index(old)] = replace(old, **given)
        else:
            entries.append(LoreEntry(**given))
            if old:
                messages.warning(request, _("That entry was changed elsewhere, so yours was added as a new one."))
        return replace(stored.book, entries=entries)

    heading = _("Edit this entry") if old else _("New entry")
    return _dialog(request, stored, form, changed, "identities/lore/_entry_form.html", heading)


@require_POST
def entry_delete(request: SignedInRequest, id: UUID, book_id: UUID, version: int, number: int) -> HttpResponse:
    stored = _own_book(request, id, book_id)
    old, entries = _entry_at(stored, version, number), list(stored.book.entries)
    if old in entries:
        entries.remove(old)
        services.book_save(user=request.user, stored=stored, book=replace(stored.book, entries=entries))
    return done(PageEvent.LORE_CHANGED)


@require_POST
def delete(request: SignedInRequest, id: UUID, book_id: UUID) -> HttpResponse:
    stored = _own_book(request, id, book_id)
    file_delete(user=request.user, agent=stored.file.agent, path=stored.file.path)
    return redirect("identities:lore", id)


def download(request: SignedInRequest, id: UUID, book_id: UUID) -> HttpResponse:
    return services.book_download(services.book_at(usable_agent(request.user, id), book_id))


def _own_book(request: SignedInRequest, id: UUID, book_id: UUID) -> StoredBook:
    agent = usable_agent(request.user, id)
    require_owner(request.user, agent)
    return services.book_at(agent, book_id)


def _entry_at(stored: StoredBook, version: int, number: int) -> LoreEntry:
    for found in parse(revision_at(stored.file, version).text).entries[number : number + 1]:
        return found
    raise Http404


def _dialog(
    request: SignedInRequest,
    stored: StoredBook,
    form: forms.Form,
    changed: Callable[[dict[str, Any]], Book],
    template: str,
    heading: str,
) -> HttpResponse:
    if form.is_valid():
        try:
            book = changed(form.cleaned_data)
            services.book_save(user=request.user, stored=stored, book=book, version=stored.file.version)
            return done(PageEvent.LORE_CHANGED)
        except ValidationError as error:
            return render(request, template, {"form": form, "heading": heading, "error": explain(error)}, status=400)
    return render_form(request, template, form, heading=heading)
