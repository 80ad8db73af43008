"""A reply's record of its stand-ins, as codes and places, from which "What was sent" puts them back."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from chat.conversations.hiding import hidden_for_members
from chat.models import ChatRole, Message
from chat.prompt.sent import SentPart, parts_sent
from multimind.outbound.standins.mask import NOTE, Hiding, Mask
from multimind.outbound.standins.words import words_of
from multimind.text import count_tokens

MAX_SHOWN = 50  # under a message


def record(masks: Sequence[Mask], question: Message | None) -> dict[str, Any]:
    """The codes that a turn's requests held, and where the values stand in the message that it answers."""
    if not (codes := {code for mask in masks for code in mask.placeholders.values}):
        return {}
    text = question.content if question and question.role == ChatRole.USER else ""
    places = {text[start:end].casefold(): [start, end] for start, end, _kind in masks[0].places(text)}
    return {"stand_ins": sorted(codes), "hidden": list(places.values())[:MAX_SHOWN]}


def values_hidden(question: Message, places: Sequence[Sequence[int]] | None) -> list[str]:
    return [question.content[start:end] for start, end in places or ()]


def parts_as_sent(reply: Message) -> tuple[list[SentPart], list[SentPart]]:
    """`parts_sent`, as the provider got them."""
    parts, left_out = parts_sent(reply)
    if codes := reply.sent.get("stand_ins"):
        conversation = reply.conversation
        hiding = Hiding(for_others=hidden_for_members(conversation, reply.user) if conversation.group else ())
        mask = Mask(reply.user, conversation.agent_id, hiding, words_of(reply.user))
        mask.learn((part.text for part in parts), only=codes)
        for part in parts:
            part.text = mask.hide(part.text)
        parts.append(SentPart("stand_ins", _("What placeholders are"), count_tokens(NOTE), NOTE))
    return parts, left_out
