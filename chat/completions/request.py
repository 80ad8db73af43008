"""Reading a request in OpenAI's protocol."""

import json
import re
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from chat.models import ChatRole
from chat.prompt.dialogue import Dialogue
from chat.prompt.history import Line
from chat.prompt.parts import Part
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


@dataclass(frozen=True)
class CompletionRequest:
    dialogue: Dialogue
    tools: list[dict[str, Any]]
    options: dict[str, Any]
    store: bool
    is_chore: bool  # the client's own housekeeping, which the person never said

    @classmethod
    def read(cls, given: dict[str, Any]) -> "CompletionRequest":
        messages = given["messages"]
        last = max((place for place, message in enumerate(messages) if message["role"] == ChatRole.USER), default=None)
        if last is None:
            raise serializers.ValidationError({"messages": _("There must be a message from the user.")})
        earlier = messages[:last]
        dialogue = Dialogue(
            instructions="\n\n".join(_part(m).text for m in earlier if m["role"] in INSTRUCTING),
            history=_lines([message for message in earlier if message["role"] not in INSTRUCTING]),
            newest=_line([messages[last]]),
            exchange=[_wire(message) for message in messages[last + 1 :]],
        )
        length = given.get("max_completion_tokens") or given.get("max_tokens")
        is_chore = bool(_CHORE.search(dialogue.newest.part.text.strip()))
        return cls(
            dialogue=dialogue,
            tools=given.get("tools") or [],
            options={name: given.get(name) for name in OPTIONS} | {"max_tokens": length},
            store=given["store"] is not False and not is_chore,
            is_chore=is_chore,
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
