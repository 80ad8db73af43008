"""What `client.stream` yields."""

from dataclasses import dataclass
from typing import Any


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
class Status:
    """Why there are no words yet."""

    text: str


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # as the model wrote them, so not always valid JSON


@dataclass(frozen=True, slots=True)
class Done:
    tool_calls: list[ToolCall]
    message: dict[str, Any]  # to send back ahead of the tools' results
    finish_reason: str
    prompt_tokens: int
    completion_tokens: int


Event = Text | Reasoning | WasReasoning | Status | Done
