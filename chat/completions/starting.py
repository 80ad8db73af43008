"""A client's request as a turn."""

from dataclasses import replace
from functools import partial

from chat.completions.placing import Placement, placement_for
from chat.completions.request import CompletionRequest
from chat.conversations.context import TurnContext
from chat.conversations.kept_local import check_may_leave
from chat.models import ChatRole, Conversation
from chat.prompt.gather import recall_relevant
from chat.tools.calls import Access
from chat.turn.request import TurnRequest
from chat.turn.state import Turn
from chat.turn.steps import turn_start
from identities.models import Agent
from multimind.accounts.models import User


def completion_start(user: User, agent: Agent, asked: CompletionRequest) -> Turn:
    history, newest = asked.dialogue.history, asked.dialogue.newest
    placement = Placement(Conversation(agent=agent)) if asked.is_chore else placement_for(user, agent, history, newest)
    context, dialogue = (
        TurnContext(user, placement.conversation),
        replace(asked.dialogue, history=placement.with_rows(history)),
    )
    if placement.parent and placement.parent.role == ChatRole.USER:
        check_may_leave(context, placement.parent)
    # Many servers refuse tools beside a required format.
    is_free_text = (asked.options["response_format"] or {}).get("type", "text") == "text"
    return turn_start(
        TurnRequest(
            context=context,
            read_dialogue=lambda target: dialogue,
            has_pictures=any(line.part.pictures for line in [*history, newest]),
            add_reply=partial(placement.add_turn, context, newest.part.text) if asked.store else None,
            writes_digests=False,
            recall=(lambda context, materials, skip: ()) if asked.is_chore else recall_relevant,
            not_recalled=placement.replaced_turns(),
            agent_tools=Access.WITHOUT_APPROVAL if asked.store and is_free_text and not asked.tools else Access.NONE,
            client_tools=asked.tools,
            options=asked.options,
            for_program=True,
        )
    )
