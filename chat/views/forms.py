"""What the chat's pages ask the person, and reading their answers."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext_lazy as _

from chat.models import Conversation
from identities.agents.paths import MAX_GREETING


def lacks_consent(request: HttpRequest) -> bool:
    return "X-Confirmed" not in request.headers


def ask_first(question: str, label: str) -> HttpResponse:
    """The page asks the question and, if the person agrees, repeats the request with the header `X-Confirmed`."""
    return JsonResponse({"detail": question, "confirm": label}, status=428)


def asked_model(data: Mapping[str, Any]) -> UUID | None:
    return forms.UUIDField(required=False).clean(data.get("model"))


def asked_greeting(data: Mapping[str, Any]) -> int:
    return forms.IntegerField(required=False, min_value=1, max_value=MAX_GREETING).clean(data.get("greeting")) or 1


class TitleForm(forms.Form):
    title = forms.CharField(label=_("Title"), max_length=200, widget=forms.TextInput({"autofocus": True}))


class SharingForm(forms.Form):
    share_profile = forms.BooleanField(
        label=_("Share my profile with the agent here"),
        help_text=_("It reads your profile and “About you” when it answers you, and may repeat them to the group."),
        required=False,
    )


class AnswersForm(forms.Form):
    answers = forms.ChoiceField(label=_("The agent answers"), choices=Conversation.Answers.choices)


class GroupForm(SharingForm, AnswersForm, TitleForm):
    field_order = ["title", "answers", "share_profile"]


class WorkingContextForm(forms.Form):
    content = forms.CharField(
        label=_("What the agent should keep in mind in this conversation"),
        widget=forms.Textarea({"rows": 9, "autofocus": True}),
        required=False,
    )
    version = forms.IntegerField(widget=forms.HiddenInput, min_value=0)


class WindowForm(forms.Form):
    """Which stretch of a conversation the browser is showing."""

    since = forms.IntegerField(required=False, min_value=0, max_value=2**31 - 1)
    earlier = forms.BooleanField(required=False)
    stamps = forms.CharField(required=False)


class SidebarForm(forms.Form):
    q = forms.CharField(required=False)
    archived = forms.BooleanField(required=False)
    pages = forms.IntegerField(required=False, min_value=1, max_value=1000)
    current = forms.UUIDField(required=False)
    folder = forms.UUIDField(required=False)  # the one that is open
    selecting = forms.BooleanField(required=False)


class FolderForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100, widget=forms.TextInput({"autofocus": True}))


class MoveForm(forms.Form):
    folder = forms.UUIDField(required=False)
    name = forms.CharField(label=_("New folder"), max_length=100, required=False)


class ShownForm(forms.Form):
    """Carries the moment at which a page showed something, so that agreeing to it covers nothing newer."""

    until = forms.DateTimeField(widget=forms.HiddenInput)
