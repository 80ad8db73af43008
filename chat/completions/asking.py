"""Reading a request in OpenAI's protocol."""

import json
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from chat.models import Role
from chat.prompt.build import Line
from chat.prompt.parts import Part
from multimind.text import storable

MAX_MESSAGES = 10_000
INSTRUCTING = ("system", "developer")
OPTIONS = ("temperature", "top_p", "stop", "tool_choice", "response_format", "seed")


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
    role = serializers.ChoiceField([*INSTRUCTING, *Role.values, "tool"])
    content = ContentField(required=False, allow_null=True)
    tool_calls = serializers.ListField(child=serializers.DictField(), required=False, allow_null=True)
    tool_call_id = serializers.CharField(required=False, allow_null=True)
    reasoning_content = serializers.CharField(required=False, allow_null=True, allow_blank=True, trim_whitespace=False)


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
class Asking:
    instructions: str
    history: list[Line]
    newest: Line  # the last message of the user
    exchange: list[dict[str, Any]]  # what follows it: calls to the caller's tools, and their results
    tools: list[dict[str, Any]]
    options: dict[str, Any]
    store: bool

    @classmethod
    def read(cls, given: dict[str, Any]) -> "Asking":
        said = [message for message in given["messages"] if message["role"] not in INSTRUCTING]
        last = max((place for place, message in enumerate(said) if message["role"] == Role.USER), default=None)
        if last is None:
            raise serializers.ValidationError({"messages": _("There must be a message from the user.")})
        length = given.get("max_completion_tokens") or given.get("max_tokens")
        return cls(
            instructions="\n\n".join(_part(m).text for m in given["messages"] if m["role"] in INSTRUCTING),
            history=_lines(said[:last]),
            newest=Line(Role.USER, _part(said[last])),
            exchange=[_wire(message) for message in said[last + 1 :]],
            tools=given.get("tools") or [],
            options={name: given.get(name) for name in OPTIONS} | {"max_tokens": length},
            store=given["store"] is not False,
        )

    def previous(self, role: str) -> str:
        """What this side said a turn earlier."""
        return next((line.part.text.strip() for line in reversed(self.history) if line.role == role), "")


def _part(message: dict[str, Any]) -> Part:
    return message.get("content") or Part("message", "")


def _wire(message: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in message.items() if value} | {"content": _part(message).text}


def _lines(messages: list[dict[str, Any]]) -> list[Line]:
    """A call stays in one line with its results, so that history is never cut between them."""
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
        return Line(first["role"], _part(first))
    verbatim = [_wire(message) for message in group]
    return Line(first["role"], Part("message", json.dumps(verbatim, ensure_ascii=False)), verbatim=verbatim)
