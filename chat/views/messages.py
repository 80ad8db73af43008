"""Sending messages, and what can be done with one."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from chat.access import own_context, own_message, visible_message
from chat.callers import turns
from chat.conversations.attachments import attachment_download, attachments_from
from chat.conversations.context import TurnContext
from chat.conversations.groups import would_hide
from chat.conversations.kept_local import check_may_leave, outside_provider, turns_release
from chat.models import ChatRole, Conversation, Message
from chat.prompt.sent import what_was_sent
from chat.reminders.services import reminders_paused_by
from chat.rendering import previews
from chat.turn.follow import reply_stop
from chat.views.forms import ask_first, asked_greeting, asked_model, lacks_consent
from identities.access import usable_agent
from multimind.accounts.http import SignedInRequest
from multimind.outbound.envelope import KeptLocal
from multimind.text import listed
from multimind.web.events import PageEvent, done, firing
from multimind.web.idempotency import key_of


@require_POST
def send_first(request: SignedInRequest, id: UUID) -> HttpResponse:
    user, agent = request.user, usable_agent(request.user, id)
    temporary = "temporary" in request.GET
    given: dict[str, Any] = _written(request) | {
        "model_id": asked_model(request.POST),
        "greeting": asked_greeting(request.POST),
        "web_search": "web_search" in request.POST,
    }
    if warning := _leaving_warning(request, TurnContext(user, Conversation(agent=agent), given["model_id"])):
        return warning
    conversation = turns.conversation_begin(user=user, agent=agent, temporary=temporary, **given)
    response = HttpResponseClientRedirect(reverse("chat:conversation", args=[conversation.pk]))
    return firing(response, PageEvent.MESSAGE_SENT)


@require_POST
def send(request: SignedInRequest, id: UUID) -> HttpResponse:
    context = own_context(request.user, id, asked_model(request.POST))
    if warning := _leaving_warning(request, context):
        return warning
    turns.message_send(context=context, **_written(request))
    return done(PageEvent.MESSAGE_SENT)


def _leaving_warning(request: SignedInRequest, context: TurnContext) -> HttpResponse | None:
    """Asks before words leave from a page that still says that they stay."""
    if "stays_local" in request.POST and lacks_consent(request) and (provider := outside_provider(context)):
        question = _("The model has changed, and this message would go to %(provider)s. Send it?")
        return ask_first(question % {"provider": provider}, _("Send"))
    return None


def _written(request: SignedInRequest) -> dict[str, Any]:
    return {
        "content": request.POST.get("content", ""),
        "files": attachments_from(request.FILES.getlist("files"), request.user),
        "key": key_of(request),
        "as_written": "as_written" in request.POST,
    }


def edit(request: SignedInRequest, id: UUID) -> HttpResponse:
    message = own_message(request.user, id)
    if request.method != "POST":
        return render(request, "chat/_editor.html", {"message": message})
    if warning := (_resending_warning if message.role == ChatRole.USER else _warning)(request, message):
        return warning
    turns.message_edit(
        user=request.user,
        message=message,
        content=request.POST.get("content", ""),
        key=key_of(request),
        as_written="as_written" in request.POST,
    )
    return done(PageEvent.MESSAGE_SENT)


@require_POST
def extend(request: SignedInRequest, id: UUID) -> HttpResponse:
    message = own_message(request.user, id)
    if warning := _resending_warning(request, message, message.asked_model_id):
        return warning
    turns.reply_extend(user=request.user, message=message, key=key_of(request))
    return done(PageEvent.THREAD_CHANGED)


@require_POST
def regenerate(request: SignedInRequest, id: UUID) -> HttpResponse:
    message = own_message(request.user, id)
    if warning := _resending_warning(request, message, asked_model(request.POST)):
        return warning
    turns.reply_regenerate(user=request.user, message=message, key=key_of(request), model_id=asked_model(request.POST))
    return done(PageEvent.THREAD_CHANGED)


@require_POST
def stop(request: SignedInRequest, id: UUID) -> HttpResponse:
    reply_stop(message=own_message(request.user, id))
    return done(PageEvent.THREAD_CHANGED)


@require_POST
def switch(request: SignedInRequest, id: UUID) -> HttpResponse:
    message = visible_message(request.user, id)
    if warning := _warning(request, message):
        return warning
    turns.branch_switch(user=request.user, message=message)
    if "open" in request.POST:
        return HttpResponseClientRedirect(reverse("chat:message", args=[id]))
    return done(PageEvent.THREAD_CHANGED, PageEvent.CHAT_CHANGED)


def _warning(request: SignedInRequest, message: Message) -> HttpResponse | None:
    """Asks before a change of branch takes other people's messages off the page, or pauses later reminders."""
    return _ask(request, _hiding(request, message))


def _resending_warning(request: SignedInRequest, message: Message, model_id: UUID | None = None) -> HttpResponse | None:
    """The same, and before a turn that is kept local goes to an outside provider. Agreeing releases that turn."""
    context = TurnContext(request.user, message.conversation, model_id)
    try:
        check_may_leave(context, message)
    except KeptLocal:
        question = _("Only local models have been sent this turn. Let %(provider)s see it?")
        if warning := _ask(request, question % {"provider": outside_provider(context)}, _hiding(request, message)):
            return warning
        turns_release(user=request.user, agent=context.agent, ids=[message.source_id])
    return _warning(request, message)


def _hiding(request: SignedInRequest, message: Message) -> str:
    if message.current and (count := reminders_paused_by(message)):
        return ngettext(
            "The later messages stay on another branch. That pauses %(count)d reminder until you step back to it.",
            "The later messages stay on another branch. That pauses %(count)d reminders until you step back to it.",
            count,
        ) % {"count": count}
    if not (names := would_hide(request.user, message)):
        return ""
    warning = _(
        "This hides the later messages of %(names)s from everyone in the group. "
        "They stay on another branch, and the group is told."
    )
    return warning % {"names": listed(names)}


def _ask(request: SignedInRequest, *questions: str) -> HttpResponse | None:
    return ask_first(" ".join(questions).strip(), _("Go ahead")) if any(questions) and lacks_consent(request) else None


def sent(request: SignedInRequest, id: UUID) -> HttpResponse:
    reply = own_message(request.user, id)
    values = what_was_sent(reply)
    values |= {"reply": reply, "tokens": sum(part.tokens for part in values["parts"])}
    return render(request, "chat/_sent.html", values)


def attachment(request: SignedInRequest, id: UUID) -> HttpResponse:
    return attachment_download(request.user, id)


@require_POST
def preview(request: SignedInRequest) -> HttpResponse:
    """Answers a code block's frame with the code as a page. Nothing is stored."""
    headers = {"Content-Security-Policy": previews.POLICY, "X-DNS-Prefetch-Control": "off"}
    return HttpResponse(previews.page(request.POST.get("code", "")), headers=headers)
