"""Choosing among more outside tools than fit.

Tools come first in a prompt, so a new choice makes the model server read everything again. The last reply's choice
therefore stands until a message calls for a tool that it lacks.
"""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from chat.models import Message
from chat.outside.servers.ranking import suiting
from chat.prompt.build import json_tokens
from chat.prompt.dialogue import Dialogue
from identities.budget import fitting

MAX_OFFERED = 100  # providers take 128 tools at most

Described = dict[str, Any]


def shortlist(tools: list[Described], allowance: int, conversation_id: UUID, dialogue: Dialogue) -> list[Described]:
    """Those that fit in the allowance, in their own order."""
    sizes = [json_tokens(tool) for tool in tools]

    def fit(places: Sequence[int]) -> list[int]:
        return fitting(dict.fromkeys(places), sizes.__getitem__, allowance)[:MAX_OFFERED]

    everything = range(len(tools))
    if len(fit(everything)) == len(tools):
        return tools
    functions = [tool["function"] for tool in tools]
    wanted = fit(suiting(dialogue.newest.words, [f"{each['name']} {each['description']}" for each in functions]))
    offered_last = _offered_last(conversation_id)
    held = fit([place for place in everything if functions[place]["name"] in offered_last])
    first = held if set(wanted[:1]) <= set(held) and held else [*wanted, *held]
    return [tools[place] for place in sorted(fit([*first, *everything]))]


def _offered_last(conversation_id: UUID) -> set[str]:
    replies = Message.objects.filter(conversation=conversation_id, current=True, sent__has_key="parts")
    parts = replies.order_by("position").values_list("sent__parts", flat=True).last() or ()
    return {name for part in parts if part["kind"] == "tools" for name in part["names"]}
