"""A client's request as a turn."""

from dataclasses import replace
from functools import partial

from chat.completions.placing import Place, place_for
from chat.completions.request import CompletionRequest
from chat.conversations.context import TurnContext
from chat.models import Conversation
from chat.prompt.gather import recall_relevant
from chat.tools.calls import Access
from chat.turn.request import TurnRequest
from chat.turn.state import Turn
from chat.turn.steps import turn_start
from identities.models import Agent
from multimind.accounts.models import User


def completion_start(user: User, agent: Agent, asked: CompletionRequest) -> Turn:
    history, newest = asked.dialogue.history, asked.dialogue.newest
    place = Place(Conversation(agent=agent)) if asked.is_chore else place_for(user, agent, history, newest)
    situation, dialogue = (
        TurnContext(user, place.conversation),
        replace(asked.dialogue, history=place.with_rows(history)),
    )
    # Many servers refuse tools beside a required format.
    is_free_text = (asked.options["response_format"] or {}).get("type", "text") == "text"
    return turn_start(
        TurnRequest(
            situation=situation,
            read_dialogue=lambda target: dialogue,
            has_pictures=any(line.part.pictures for line in [*history, newest]),
            add_reply=partial(place.add_turn, situation, newest.part.text) if asked.store else None,
            writes_digests=False,
            recall=(lambda situation, materials, skip: ()) if asked.is_chore else recall_relevant,
            not_recalled=place.replaced_turns(),
            agent_tools=Access.WITHOUT_APPROVAL if asked.store and is_free_text and not asked.tools else Access.NONE,
            client_tools=asked.tools,
            options=asked.options,
            for_program=True,
        )
    )
