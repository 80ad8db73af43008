"""What `client.stream` yields."""

from dataclasses import dataclass
from typing import Any

from multimind.llm.capabilities import Feature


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
