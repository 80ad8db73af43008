"""The dialog that makes a link, the page that it opens, and the dialog that asks another agent."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import ValidationError
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect

from chat.access import own_message
from chat.models import Message
from chat.sharing import links, quotations
from multimind.accounts.http import SignedInRequest
from multimind.accounts.models import User
from multimind.accounts.people import shareable
from multimind.errors import explain
from multimind.web.forms import errors_on, render_form
from multimind.web.idempotency import key_of

OFFERED_EACH_SIDE = 50


class ShareForm(forms.Form):
    messages = forms.ModelMultipleChoiceField(
        Message.objects.none(), error_messages={"required": _("Choose at least one message.")}
    )
    public = forms.BooleanField(
        label=_("Public link"), required=False, help_text=_("Anyone who has it can read it, without an account.")
    )

    def __init__(self, data: Any, around: Message) -> None:
        super().__init__(data)
        own = around.conversation.messages.filter(user=around.user_id)
        self.fields["messages"].queryset = own.only("pk")  # type: ignore[attr-defined]
        if not links.allows_public(around.user):
            del self.fields["public"]


class AskForm(forms.Form):
    agent_id = forms.TypedChoiceField(label=_("Agent"), coerce=UUID)
    with_question = forms.BooleanField(label=_("Include my question"), required=False)
    content = forms.CharField(
        label=_("Add a message (optional)"), required=False, widget=forms.Textarea({"rows": 2, "dir": "auto"})
    )

    def __init__(self, data: Any, user: User, message: Message) -> None:
        super().__init__(data)
        self.agents, self.question = list(quotations.other_agents(user, message)), quotations.question_of(message)
        choices = [(agent.pk, f"{agent.emoji} {agent.name}".strip()) for agent in self.agents]
        self.fields["agent_id"].choices = [("", _("Choose an agent")), *choices]  # type: ignore[attr-defined]
        if len(self.agents) == 1:
            self.initial["agent_id"] = self.agents[0].pk
        if not self.question:
            del self.fields["with_question"]


def share(request: SignedInRequest, id: UUID) -> HttpResponse:
    """Offers the messages around this one. Each change asks for a new preview, and `create` makes the link."""
    message = own_message(request.user, id)
    form = ShareForm(request.POST if request.method == "POST" else {"messages": [message.pk]}, message)
    values = {"form": form, "offered": _around(message), "agent": message.conversation.agent, "opened_at": message}
    try:
        if not form.is_valid():
            raise ValidationError(list(form.errors["messages"]))
        ids, public = [each.pk for each in form.cleaned_data["messages"]], form.cleaned_data.get("public", False)
        if "create" in request.POST:
            made = links.share_create(user=request.user, ids=ids, public=public)
            values = {"share": made, "address": shareable(request, made.get_absolute_url())}
            return render(request, "chat/sharing/_link.html", values)
        values |= {"shown": links.share_preview(request.user, ids), "sharer": None if public else request.user}
    except ValidationError as error:
        values["problem"] = explain(error)
    is_preview = request.method == "POST" and "create" not in request.POST
    return render(request, f"chat/sharing/{'_preview' if is_preview else '_share'}.html", values)


def _around(message: Message) -> list[Message]:
    near = Q(current=True, position__range=(message.position - OFFERED_EACH_SIDE, message.position + OFFERED_EACH_SIDE))
    own = message.conversation.messages.filter(near | Q(pk=message.pk), user=message.user_id)
    finished = own.exclude(status=Message.Status.STREAMING).filter(content__regex=r"\S")
    return list(finished.only("conversation", "role", "content").order_by("position"))


@login_not_required
@require_safe
def shared(request: HttpRequest, id: UUID) -> HttpResponse:
    """Someone who is not signed in is never told whether a link that is not public exists."""
    found = links.readable_share(request.user, id)
    if not (found or request.user.is_authenticated):
        return redirect_to_login(request.path)
    shown = list(found.shown.all()) if found else []
    values = {"share": found, "shown": shown, "sharer": found and not found.public and found.user}
    response = render(request, "chat/sharing/page.html", values, status=200 if shown else 404)
    response["X-Robots-Tag"] = "noindex"
    return response


@require_POST
def revoke(request: SignedInRequest, id: UUID) -> HttpResponse:
    links.share_revoke(user=request.user, id=id)
    messages.success(request, _("The link is revoked."))
    return redirect("outside:told")


def ask(request: SignedInRequest, id: UUID) -> HttpResponse:
    message = own_message(request.user, id)
    form = AskForm(request.POST or None, request.user, message)
    if form.is_valid():
        with errors_on(form):
            asked = quotations.agent_ask(user=request.user, message=message, key=key_of(request), **form.cleaned_data)
            return HttpResponseClientRedirect(reverse("chat:conversation", args=[asked.pk]))
    return render_form(request, "chat/sharing/_ask.html", form, message=message)
