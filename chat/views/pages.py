"""The whole pages: the welcome, an empty chat, and a conversation."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render

from chat.access import own_conversation, visible_message
from chat.conversations import attachments
from chat.conversations.context import TurnContext
from chat.conversations.groups import removals_of
from chat.models import Conversation, Message
from chat.views.knowledge import knowledge_of, unstarted
from chat.views.sidebar import agents_by_last_talk
from chat.views.window import Window, greeting_of, mark_read, start_before, window_of
from identities.access import usable_agent
from identities.seeds import starters_for
from multimind.accounts.http import SignedInRequest
from multimind.llm.errors import ModelError
from multimind.llm.targets import choose
from multimind.outbound import audio

MAX_AGENTS_ON_WELCOME = 9
MESSAGES_ABOVE_LINKED = 10


def home(request: SignedInRequest) -> HttpResponse:
    """An empty chat with the agent last talked to or, before the first talk, a choice of agents."""
    agents = list(agents_by_last_talk(request.user)[:MAX_AGENTS_ON_WELCOME])
    if agents and agents[0].last_talk:
        return _empty_chat(request, unstarted(request, agents[0]))
    names = {agent.name for agent in agents}
    starters = [each for each in starters_for(request.user) if str(each.name) not in names]
    values: dict[str, Any] = {"agents": agents, "starters": starters}
    values["removals"] = removals_of(request.user)
    try:
        values["target"] = choose(None, user=request.user)
    except ModelError as error:
        values["model_problem"] = str(error)
    return render(request, "chat/welcome.html", values)


def new(request: SignedInRequest, id: UUID) -> HttpResponse:
    return _empty_chat(request, unstarted(request, usable_agent(request.user, id)))


def conversation(request: SignedInRequest, id: UUID) -> HttpResponse:
    was_removed = removals_of(request.user).filter(conversation=id).exists()
    return redirect("chat:home") if was_removed else _conversation(request, own_conversation(request.user, id))


def message(request: SignedInRequest, id: UUID) -> HttpResponse:
    """Opens the conversation at this message. One on another branch is offered, since switching moves memory too."""
    linked = visible_message(request.user, id)
    return _conversation(request, own_conversation(request.user, linked.conversation_id), linked)


def _empty_chat(request: SignedInRequest, context: TurnContext) -> HttpResponse:
    window = Window(greeting=greeting_of(context))
    return _chat(request, context, window=window, is_new=True, greetings=_greeting_choice(context))


def _greeting_choice(context: TurnContext) -> dict[str, int]:
    """Where the greeting that is shown stands among the agent's, if it has others."""
    numbers = sorted({1, *context.greetings})
    place, count = numbers.index(context.greeting_number), len(numbers)
    neighbours = {"previous": numbers[place - 1], "next": numbers[(place + 1) % count]}
    return {"number": numbers[place], "place": place + 1, "count": count, **neighbours} if count > 1 else {}


def _conversation(request: SignedInRequest, conversation: Conversation, linked: Message | None = None) -> HttpResponse:
    context = TurnContext(request.user, conversation)
    mark_read(context)
    since = start_before(conversation, linked.position, MESSAGES_ABOVE_LINKED) if linked else None
    return _chat(request, context, window=window_of(context, since=since), linked=linked)


def _chat(request: SignedInRequest, context: TurnContext, **values: Any) -> HttpResponse:
    limits = {"max_files": attachments.MAX_FILES, "max_megabytes": attachments.MAX_BYTES // 2**20}
    values["removals"] = removals_of(request.user)
    values["transcriber"] = audio.transcriber(context.dictation())
    return render(request, "chat/chat.html", knowledge_of(context) | limits | values)
