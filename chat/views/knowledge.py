"""The panel "What this agent knows about you". It shows only what this conversation gives the agent."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chat.access import own_conversation
from chat.conversations.context import TurnContext
from chat.conversations.kept_local import has_left_local
from chat.library.models import Document
from chat.models import ChatRole, Conversation
from chat.prompt.facts import known_facts
from chat.tools.wording import allowed_in
from chat.views.forms import WorkingContextForm, asked_greeting, asked_model
from identities.access import usable_agent
from identities.models import Agent
from memory import blocks
from memory.facts.queue import history_of
from memory.facts.services import news_of
from memory.models import Block, Event, Insight
from multimind.accounts.http import SignedInRequest
from multimind.errors import Conflict
from multimind.llm.errors import ModelError
from multimind.privacy.rows import kept_local
from multimind.versions.diffs import line_changes
from multimind.versions.reading import load
from multimind.versions.writing import Writer
from multimind.web.events import PageEvent, done

NOTES_SHOWN = 6
FACTS_SHOWN = 8
DOCUMENTS_SHOWN = 5


def unstarted(request: SignedInRequest, agent: Agent) -> TurnContext:
    """The context of the conversation that a first message would create."""
    conversation = Conversation(agent=agent, temporary="temporary" in request.GET)
    with suppress(ValidationError):
        conversation.model_id = asked_model(request.GET)
        conversation.greeting = asked_greeting(request.GET)
    return TurnContext(request.user, conversation)


def knowledge_of(context: TurnContext) -> dict[str, Any]:
    """The values of the panel, and of the heading, which is refreshed with it."""
    user, agent, conversation = context.user, context.agent, context.conversation
    can_chat = context.can_chat
    names = [name for name in context.readable_blocks if can_chat or name != Block.Name.PERSONA]
    readable = load(blocks.blocks_named(names, user=user, agent=agent, conversation_id=conversation.pk))
    for block in readable:
        block.current = block.current.without(context.texts.left_out)
    values: dict[str, Any] = {
        "turn_context": context,
        "conversation": conversation,
        "agent": agent,
        "can_chat": can_chat,
        "allowed_tools": [] if conversation._state.adding else allowed_in(context),
        "profile": context.texts.profile.entries,
        "documents": Document.objects.for_turn(context).kept().reverse()[:DOCUMENTS_SHOWN] if can_chat else [],
        "blocks": [(block, blocks.LIMITS[block.name]) for block in readable if _is_shown(block, conversation)],
    }
    if context.remembers:
        notes = context.texts.notes.entries
        values |= {
            "recalled": _last_recalled(context),
            "insights": Insight.objects.standing(user, agent),
            "notes": notes[-NOTES_SHOWN:],
            "more_notes": len(notes[:-NOTES_SHOWN]),
        }
        values |= _facts(context)
    try:
        values["target"] = target = context.target
    except ModelError as error:
        return values | {"model_problem": str(error)}
    if not target.is_local:
        shown = [*context.texts.entries, *context.texts.canvases, *values["documents"], *values.get("insights", ())]
        values["local"] = kept_local([*shown, *(known.fact for known in values.get("facts", ()))])
        values["hides"] = user.stand_ins and context.agent_settings.stand_ins
        values["has_left_local"] = has_left_local(context)
    return values


def _facts(context: TurnContext) -> dict[str, Any]:
    """The first facts that the agent is told, and what it has learnt here or, in an empty chat, anywhere."""
    user, agent, conversation = context.user, context.agent, context.conversation
    known = [each for each in known_facts(context) if not each.over]
    return {
        "facts": known[:FACTS_SHOWN],
        "more_facts": len(known[FACTS_SHOWN:]),
        "has_unread_history": not known and history_of(user, agent).exists(),
        "learnt": news_of(user, agent, None if conversation._state.adding else conversation.pk),
    }


def _is_shown(block: Block, conversation: Conversation) -> bool:
    """Whether the panel lists a block: an empty one only if it can be filled from there."""
    is_kept = not (conversation._state.adding or conversation.temporary)
    return bool(block.current.text) or (is_kept and block.name == Block.Name.WORKING_CONTEXT)


def _last_recalled(context: TurnContext) -> list[Event]:
    replies = context.conversation.messages.branch().filter(role=ChatRole.ASSISTANT)
    ids = replies.values_list("recalled", flat=True).last() or []
    events = Event.objects.filter(user=context.user).in_bulk(ids)
    return [events[id] for id in ids if id in events]


def panel(request: SignedInRequest, id: UUID) -> HttpResponse:
    context = TurnContext(request.user, own_conversation(request.user, id))
    return render(request, "chat/_surroundings.html", knowledge_of(context))


def panel_before_start(request: SignedInRequest, id: UUID) -> HttpResponse:
    context = unstarted(request, usable_agent(request.user, id))
    return render(request, "chat/_surroundings.html", knowledge_of(context) | {"is_new": True})


def working_context(request: SignedInRequest, id: UUID) -> HttpResponse:
    conversation, name = own_conversation(request.user, id), Block.Name.WORKING_CONTEXT
    if name not in TurnContext(request.user, conversation).writable_blocks:
        raise PermissionDenied(_("A temporary conversation has no working context."))
    place: dict[str, Any] = {"name": name, "agent": conversation.agent, "conversation_id": conversation.pk}
    now = blocks.block_of(user=request.user, **place).current
    form = WorkingContextForm(request.POST or None, initial={"content": now.text, "version": now.number})
    values: dict[str, Any] = {"form": form, "conversation": conversation, "limit": blocks.LIMITS[name]}
    if form.is_valid():
        try:
            blocks.block_set(by=Writer(request.user), **place, **form.cleaned_data)
            return done(PageEvent.CHAT_CHANGED)
        except Conflict:
            typed = form.cleaned_data["content"]
            form = WorkingContextForm({"content": typed, "version": now.number})
            values |= {"form": form, "stale": True, "changes": list(line_changes(now.text, typed))}
            return render(request, "chat/_working_context.html", values, status=409)
        except ValidationError as error:
            form.add_error("content", error.messages)
    return render(request, "chat/_working_context.html", values, status=400 if form.errors else 200)
