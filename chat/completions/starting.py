"""A client's request, in OpenAI's protocol, as a turn."""

import json
import re
from dataclasses import replace
from functools import partial
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from chat.completions.placing import Placement, placement_for
from chat.conversations.context import TurnContext
from chat.conversations.kept_local import check_may_leave
from chat.models import ChatRole, Conversation
from chat.prompt.dialogue import Dialogue
from chat.prompt.gather import recall_relevant
from chat.prompt.history import Line
from chat.prompt.parts import Part
from chat.tools.calls import Access
from chat.turn.state import Turn, TurnRequest
from chat.turn.steps import turn_start
from identities.models import Agent
from multimind.accounts.models import User
from multimind.text import storable

MAX_MESSAGES = 10_000
INSTRUCTING = ("system", "developer")
OPTIONS = (
    *("temperature", "top_p", "stop", "tool_choice", "response_format", "seed"),
    *("frequency_penalty", "presence_penalty", "repetition_penalty", "reasoning_effort"),
)
# Open WebUI asks the chat's own model for titles, tags, follow-ups, search queries and emoji, and marks them in no
# other way than by these templates.
_CHORE = re.compile(
    r"\A### Task:.*(?:<chat_history>|### Chat History:)|</chat_history>\W*\Z"
    r"|\AYour task is to reflect the speaker's likely facial expression"
    r"|\AYou have been provided with a set of responses from various models",
    re.DOTALL,
)


class ContentField(serializers.Field):
    """Text, or a list of text and picture parts."""

    def to_internal_value(self, data: Any) -> Part:
        texts, pictures = [], []
        for piece in data if isinstance(data, list) else [data]:
            match piece:
                case str(text) | {"type": "text", "text": str(text)} | {"type": "refusal", "refusal": str(text)}:
                    texts.append(storable(text))
                case {"image_url": {"url": str(url)} | str(url)} if url.startswith("data:image/"):
                    pictures.append(storable(url))
                case _:
                    raise serializers.ValidationError(_("Content must be text, or pictures given as data URLs."))
        return Part("message", "\n".join(texts), pictures=pictures)


class WireMessageSerializer(serializers.Serializer):
    role = serializers.ChoiceField([*INSTRUCTING, *ChatRole.values, "tool"])
    content = ContentField(required=False, allow_null=True)
    tool_calls = serializers.ListField(child=serializers.DictField(), required=False, allow_null=True)
    tool_call_id = serializers.CharField(required=False, allow_null=True)
    reasoning_content = serializers.CharField(required=False, allow_null=True, allow_blank=True, trim_whitespace=False)
    reasoning_details = serializers.ListField(child=serializers.DictField(), required=False, allow_null=True)
    name = serializers.CharField(required=False, allow_null=True, allow_blank=True, max_length=200)


class CompletionSerializer(serializers.Serializer):
    model = serializers.CharField()
    messages = serializers.ListField(child=WireMessageSerializer(), min_length=1, max_length=MAX_MESSAGES)
    stream = serializers.BooleanField(default=False, allow_null=True)
    stream_options = serializers.DictField(required=False, allow_null=True)
    store = serializers.BooleanField(default=None, allow_null=True)
    n = serializers.IntegerField(min_value=1, max_value=1, required=False, allow_null=True)
    tools = serializers.ListField(child=serializers.DictField(), required=False, allow_null=True)
    tool_choice = serializers.JSONField(required=False, allow_null=True)
    response_format = serializers.DictField(required=False, allow_null=True)
    temperature = serializers.FloatField(min_value=0, max_value=2, required=False, allow_null=True)
    top_p = serializers.FloatField(min_value=0, max_value=1, required=False, allow_null=True)
    frequency_penalty = serializers.FloatField(min_value=-2, max_value=2, required=False, allow_null=True)
    presence_penalty = serializers.FloatField(min_value=-2, max_value=2, required=False, allow_null=True)
    repetition_penalty = serializers.FloatField(min_value=0, max_value=10, required=False, allow_null=True)
    reasoning_effort = serializers.CharField(required=False, allow_null=True, max_length=20)
    seed = serializers.IntegerField(required=False, allow_null=True)
    stop = serializers.JSONField(required=False, allow_null=True)
    max_tokens = serializers.IntegerField(min_value=1, required=False, allow_null=True)
    max_completion_tokens = serializers.IntegerField(min_value=1, required=False, allow_null=True)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        try:
            json.dumps(attrs, ensure_ascii=False, default=str).encode()
        except UnicodeEncodeError:
            raise serializers.ValidationError(
                _("The request holds half of a character, such as a cut emoji.")
            ) from None
        return attrs


def completion_start(user: User, agent: Agent, given: dict[str, Any]) -> Turn:
    asked, client_tools = _dialogue(given["messages"]), given.get("tools") or []
    history, newest = asked.history, asked.newest
    is_chore = bool(_CHORE.search(newest.part.text.strip()))  # the client's housekeeping, which the person never said
    is_stored = given["store"] is not False and not is_chore
    placement = Placement(Conversation(agent=agent)) if is_chore else placement_for(user, agent, history, newest)
    context, dialogue = TurnContext(user, placement.conversation), replace(asked, history=placement.with_rows(history))
    if placement.parent and placement.parent.role == ChatRole.USER:
        check_may_leave(context, placement.parent)
    # Many servers refuse tools beside a required format.
    is_free_text = (given.get("response_format") or {}).get("type", "text") == "text"
    length = given.get("max_completion_tokens") or given.get("max_tokens")
    return turn_start(
        TurnRequest(
            context=context,
            read_dialogue=lambda: dialogue,
            has_pictures=any(line.part.pictures for line in asked.lines),
            add_reply=partial(placement.add_turn, context, newest.part.text) if is_stored else None,
            writes_digests=False,
            recall=(lambda context, materials, skip: ()) if is_chore else recall_relevant,
            not_recalled=placement.replaced_turns(),
            agent_tools=Access.WITHOUT_APPROVAL if is_stored and is_free_text and not client_tools else Access.NONE,
            client_tools=client_tools,
            options={name: given.get(name) for name in OPTIONS} | {"max_tokens": length},
            for_program=True,
        )
    )


def _dialogue(messages: list[dict[str, Any]]) -> Dialogue:
    last = max((place for place, message in enumerate(messages) if message["role"] == ChatRole.USER), default=None)
    if last is None:
        raise serializers.ValidationError({"messages": _("There must be a message from the user.")})
    earlier = messages[:last]
    return Dialogue(
        instructions="\n\n".join(_part(m).text for m in earlier if m["role"] in INSTRUCTING),
        history=_lines([message for message in earlier if message["role"] not in INSTRUCTING]),
        newest=_line([messages[last]]),
        exchange=[_wire(message) for message in messages[last + 1 :]],
    )


def _part(message: dict[str, Any]) -> Part:
    return message.get("content") or Part("message", "")


def _wire(message: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in message.items() if value} | {"content": _part(message).text}


def _lines(messages: list[dict[str, Any]]) -> list[Line]:
    """Messages as lines. A call stays in one line with its results, so that history is never cut between them."""
    groups: list[list[dict[str, Any]]] = []
    for message in messages:
        if message["role"] == "tool" and groups:
            groups[-1].append(message)
        else:
            groups.append([message])
    return [_line(group) for group in groups]


def _line(group: list[dict[str, Any]]) -> Line:
    first = group[0]
    if len(group) == 1 and first["role"] != "tool" and not first.get("tool_calls"):
        extras = {name: first[name] for name in ("name", "reasoning_details") if first.get(name)}
        return Line(first["role"], _part(first), extras=extras)
    verbatim = [_wire(message) for message in group]
    return Line(first["role"], Part("message", json.dumps(verbatim, ensure_ascii=False)), verbatim=verbatim)
