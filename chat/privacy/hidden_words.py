"""The page of hidden words, and hiding or unhiding one from a chat."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from chat.access import own_message
from multimind.accounts.http import SignedInRequest
from multimind.accounts.people import preferences_update
from multimind.outbound.standins.words import Origin, word_erase, word_set, words_of
from multimind.web.forms import errors_on


class HiddenWordForm(forms.Form):
    text = forms.CharField(
        label=_("Add a word or name"),
        help_text=_("Add your family's names, your employer, your children's school and your street, one at a time."),
        widget=forms.TextInput({"autocomplete": "off"}),
    )


def page(request: SignedInRequest) -> HttpResponse:
    form = HiddenWordForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            return _set(request, form.cleaned_data["text"], hidden=True)
    words = sorted(words_of(request.user), key=lambda word: word.text.casefold())
    groups = [(origin.label, found) for origin in Origin if (found := [w for w in words if w.origin == origin])]
    return render(request, "privacy/hidden_words.html", {"form": form, "groups": groups})


@require_POST
def switch(request: SignedInRequest) -> HttpResponse:
    preferences_update(user=request.user, stand_ins="stand_ins" in request.POST)
    messages.success(request, _("Saved."))
    return redirect("privacy:hidden-words")


@require_POST
def choose(request: SignedInRequest, hidden: bool, id: UUID | None = None) -> HttpResponse:
    source_id = own_message(request.user, id).source_id if id else None
    return _set(request, request.POST.get("text", ""), hidden=hidden, source_id=source_id)


@require_POST
def remove(request: SignedInRequest) -> HttpResponse:
    word_erase(user=request.user, text=request.POST.get("text", ""))
    return redirect("privacy:hidden-words")


def _set(request: SignedInRequest, text: str, *, hidden: bool, source_id: UUID | None = None) -> HttpResponse:
    word = word_set(user=request.user, text=text, hidden=hidden, source_id=source_id)
    if not hidden:
        told = _("“%(word)s” is sent as written from now on.")
    elif request.user.stand_ins:
        told = _("“%(word)s” is hidden from now on. A provider keeps what it was sent before.")
    else:
        told = _("“%(word)s” is listed, but nothing is hidden while stand-ins are off.")
    messages.success(request, told % {"word": word.text})
    return HttpResponse(status=204) if "HX-Request" in request.headers else redirect("privacy:hidden-words")
