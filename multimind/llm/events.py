"""What `client.stream` yields, and the features that an answer may have gone without."""

from dataclasses import dataclass
from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _


class Feature(models.TextChoices):
    """Something that a server can refuse. Each label is a sentence for the person whose reply went without it."""

    TOOLS = "tools", _("The model's server refused tools, so this reply could not save or look up anything.")
    SOME_TOOLS = "some_tools", _("The model's server refused one of the tools, so this reply was written without it.")
    REASONING = "reasoning", _("The model could not think as much as usual, or as asked, for this reply.")
    JSON = "json", _("The model's server refused the JSON format, so this reply may not follow it.")
    SAMPLING = "sampling", _("The model's server refused a setting such as the temperature, so it was left out.")


@dataclass(frozen=True, slots=True)
class Text:
    text: str


@dataclass(frozen=True, slots=True)
class Reasoning:
    text: str


@dataclass(frozen=True, slots=True)
class WasReasoning:
    """A closing think tag came without an opening one: all the text so far was reasoning."""


@dataclass(frozen=True, slots=True)
class WasReply:
    """A think tag never closed, so this call's reasoning was the reply. It is withdrawn, and follows as `Text`."""


@dataclass(frozen=True, slots=True)
class Status:
    """Why there are no words yet."""

    text: str


@dataclass(frozen=True, slots=True)
class ToolRequest:
    id: str
    name: str
    arguments: str  # as the model wrote them, so not always valid JSON


@dataclass(frozen=True, slots=True)
class Done:
    tool_calls: list[ToolRequest]
    message: dict[str, Any]  # to send back ahead of the tools' results
    finish_reason: str
    prompt_tokens: int
    completion_tokens: int
    cached_tokens: int = 0  # those of the prompt's that the server did not have to read again
    refused: tuple[Feature, ...] = ()  # what the reply had to do without

    @property
    def text(self) -> str:
        return (self.message.get("content") or "").strip()


Event = Text | Reasoning | WasReasoning | WasReply | Status | Done
