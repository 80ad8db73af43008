"""Reads the bytes of one streamed answer into events."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from multimind.llm import deltas, failures
from multimind.llm.deltas import clean
from multimind.llm.errors import ContextOverflow, ModelError, Unavailable
from multimind.llm.events import Done, Reasoning, Text, ToolRequest, WasReasoning, WasReply
from multimind.llm.targets import Target
from multimind.llm.thinking import Piece, ThinkTags
from multimind.llm.tool_calls import ToolCalls
from multimind.llm.wire import Body, Message, text_of
from multimind.text import count_tokens

_JSON = json.JSONDecoder(strict=False)


class Reader:
    def __init__(self, target: Target, as_chunk: Callable[[Body], Body] = lambda chunk: chunk) -> None:
        self.target, self.as_chunk = target, as_chunk
        self.unfinished_line = b""
        self.other_lines: list[bytes] = []
        self.half_character = ""
        self.tags = ThinkTags()
        self.text: list[str] = []
        self.reasoning: list[str] = []
        self.returned: dict[str, Any] = {}  # what the provider wants back with its tool calls
        self.calls = ToolCalls()
        self.finish_reason = ""
        self.is_whole = False  # the server marked the end, though perhaps with no reason
        self.usage: dict[str, Any] = {}

    @property
    def has_spoken(self) -> bool:
        return bool(self.text or self.reasoning)

    def feed(self, data: bytes) -> Iterator[Piece]:
        # Split as bytes: a read can end inside a character, and text can hold Unicode's own line separators.
        *lines, self.unfinished_line = (self.unfinished_line + data).split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                if (payload := line[5:].strip()) == b"[DONE]":
                    self.is_whole = True
                elif payload:
                    yield from self._read(payload)
            elif line.startswith(b"error:"):
                raise failures.from_answer(self.target, 200, line.decode(errors="replace"))
            elif line.strip() and not line.startswith((b":", b"event:", b"id:", b"retry:")):
                self.other_lines.append(line)

    def end(self) -> Iterator[Piece]:
        try:
            yield from self.feed(b"\n")
        except UnreadableChunk:
            raise Unavailable(failures.INTERRUPTED, provider=self.target.provider) from None
        if self.other_lines and not (self.finish_reason or (self.is_whole and self.has_spoken)):
            # The server ignored `stream`, or sent an error with status 200.
            yield from self._read(b"\n".join(self.other_lines))
        self.finish_reason = self.finish_reason or ("stop" if self.is_whole else "")
        yield from self._keep(self.tags.flush())
        if self.tags.is_open and self.finish_reason == "stop" and not self.calls.finished():
            yield from self._keep([WasReply(), Text("".join(self.reasoning).strip())])

    def done(self, prompt: list[Message]) -> Done:
        provider = self.target.provider
        if self.finish_reason == "model_context_window_exceeded":
            raise ContextOverflow(failures.TOO_LONG)
        if self.finish_reason in ("", "error", "network_error", "insufficient_system_resource"):
            raise Unavailable(failures.INTERRUPTED, provider=provider)
        if "MALFORMED_FUNCTION_CALL" in self.finish_reason.upper():
            raise Unavailable(failures.MALFORMED_CALL)
        if self.finish_reason in ("content_filter", "sensitive"):
            raise ModelError(failures.FILTERED, provider=provider)
        text, calls = "".join(self.text), self.calls.finished()
        message: Message = {"role": "assistant", "content": text}
        if calls:
            message |= {"content": text or None, "tool_calls": calls, **self.returned}
        elif details := self.returned.get("reasoning_details"):
            message["reasoning_details"] = details
        # Quotas need a figure even from servers that report none.
        prompt_tokens = deltas.count(self.usage, "prompt_tokens") or sum(count_tokens(text_of(m)) for m in prompt)
        cached_tokens = deltas.cached_tokens(self.usage)
        written = text + "".join(self.reasoning) + "".join(call["function"]["arguments"] for call in calls)
        return Done(
            tool_calls=[ToolRequest(call["id"], **call["function"]) for call in calls],
            message=message,
            finish_reason="tool_calls" if calls and self.finish_reason == "stop" else self.finish_reason,
            prompt_tokens=max(prompt_tokens, cached_tokens),
            completion_tokens=deltas.completion_tokens(self.usage) or count_tokens(written),
            cached_tokens=cached_tokens,
        )

    def _read(self, payload: bytes) -> list[Piece]:
        try:
            chunk = self.as_chunk(_JSON.decode(payload.decode(errors="replace")))
            return list(self._keep(self._chunk(chunk)))
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
            raise UnreadableChunk(failures.UNREADABLE, provider=self.target.provider) from None

    def _chunk(self, chunk: dict[str, Any]) -> Iterator[Piece]:
        choice = (chunk.get("choices") or [{}])[0]
        if error := chunk.get("error") or choice.get("error") or (chunk.get("object") == "error" and chunk):
            raise failures.from_answer(self.target, 200, error)
        self.usage.update(deltas.usage_of(chunk, choice))
        self.is_whole |= bool(choice.get("message")) and "delta" not in choice
        self.finish_reason = clean(choice.get("finish_reason") or self.finish_reason)
        delta = choice.get("delta") or choice.get("message") or {}
        if (given := delta.get("reasoning_content")) is not None:
            self.returned["reasoning_content"] = self.returned.get("reasoning_content", "") + clean(given)
        for detail in delta.get("reasoning_details") or ():
            self._add_detail(detail)
        for words in deltas.words(delta):
            if isinstance(words, Text) and words.text:
                yield from self.tags.feed(self._whole_characters(words.text))
            elif reasoning := clean(words.text):
                self.tags.rule_out()
                yield Reasoning(reasoning)
        for fragment in delta.get("tool_calls") or ():
            self.calls.add(fragment)

    def _whole_characters(self, text: str) -> str:
        text, self.half_character = self.half_character + text, ""
        if "\ud800" <= text[-1] <= "\udbff":
            text, self.half_character = text[:-1], text[-1]
        return clean(text)

    def _add_detail(self, detail: dict[str, Any]) -> None:
        """Joins the pieces of a block of OpenRouter's reasoning, since its signature holds only for the whole."""
        details = self.returned.setdefault("reasoning_details", [])
        field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail.get("type", ""))
        if field and details and all(details[-1].get(key) == detail.get(key) for key in ("type", "index")):
            joined = (details[-1].get(field) or "") + (detail.get(field) or "")
            details[-1] |= {key: value for key, value in detail.items() if value} | {field: joined}
        else:
            details.append(dict(detail))

    def _keep(self, pieces: Iterable[Piece]) -> Iterator[Piece]:
        for piece in pieces:
            if isinstance(piece, WasReasoning):
                self.reasoning, self.text = self.reasoning + self.text, []
            elif isinstance(piece, WasReply):
                self.reasoning = []
            else:
                (self.text if isinstance(piece, Text) else self.reasoning).append(piece.text)
            yield piece


class UnreadableChunk(ModelError):
    """A line that is no chunk of an answer. As the last line, it means that the connection was cut."""
