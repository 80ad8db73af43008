"""The menus that choose a model: for a conversation, for one that has not begun, and for trying a reply again."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from chat.access import own_conversation, own_message
from chat.conversations.context import TurnContext
from chat.conversations.groups import is_host
from chat.conversations.model_choice import model_choose
from chat.views.forms import asked_model
from chat.views.knowledge import unstarted
from identities.access import usable_agent
from multimind.accounts.http import SignedInRequest
from multimind.llm.errors import ModelError
from multimind.llm.models import ChatModel
from multimind.llm.targets import choose
from multimind.web.events import PageEvent, done


def for_conversation(request: SignedInRequest, id: UUID) -> HttpResponse:
    conversation = own_conversation(request.user, id)
    if request.method == "POST":
        model_choose(user=request.user, conversation=conversation, model_id=asked_model(request.POST))
        return done(PageEvent.CHAT_CHANGED)
    is_guest = conversation.group and not is_host(request.user, conversation)
    return _menu(request, TurnContext(request.user, conversation), is_guest=is_guest)


def before_start(request: SignedInRequest, id: UUID) -> HttpResponse:
    return _menu(request, unstarted(request, usable_agent(request.user, id)), is_new=True)


def for_reply(request: SignedInRequest, id: UUID) -> HttpResponse:
    reply = own_message(request.user, id)
    return render(request, "chat/_reply_models.html", _offer(TurnContext.of(reply)) | {"reply": reply})


def _menu(request: SignedInRequest, context: TurnContext, **values: Any) -> HttpResponse:
    values |= _offer(context) | {"conversation": context.conversation}
    with suppress(ModelError):
        values["usual"] = choose(context.agent.model_id, user=context.user, local_only=values["local_only"])
    values["chosen"] = next((m for m in values["models"] if m.pk == context.conversation.model_id), None)
    return render(request, "chat/_models.html", values)


def _offer(context: TurnContext) -> dict[str, Any]:
    local_only, offered = context.local_only, ChatModel.objects.offered_to(context.user)
    return {
        "models": list(offered.local() if local_only else offered),
        "local_only": local_only,
    }
