"""Reads the bytes of one streamed answer into events, however its server spells them."""

import json
import secrets
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from multimind.llm import failures
from multimind.llm.errors import ContextOverflow, ModelError, Unavailable
from multimind.llm.events import Done, Reasoning, Text, ToolRequest, WasReasoning, WasReply
from multimind.llm.targets import Target
from multimind.llm.thinking import Piece, ThinkTags
from multimind.llm.wire import Body, Message, text_of
from multimind.text import count_tokens

REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_text", "thinking")
REASONING_PARTS = ("thinking", "reasoning")
CACHED_TOKENS = (
    ("prompt_tokens_details", "cached_tokens"),  # OpenAI, and most others
    ("input_tokens_details", "cached_tokens"),
    ("prompt_cache_hit_tokens",),  # DeepSeek
    ("cached_tokens",),  # Moonshot
    ("cache_read_input_tokens",),  # gateways to Anthropic
    ("timings", "cache_n"),  # older llama.cpp
)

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
        prompt_tokens = _count(self.usage, "prompt_tokens") or sum(count_tokens(text_of(m)) for m in prompt)
        cached_tokens = max(_count(self.usage, *path) for path in CACHED_TOKENS)
        written = text + "".join(self.reasoning) + "".join(call["function"]["arguments"] for call in calls)
        return Done(
            tool_calls=[ToolRequest(call["id"], **call["function"]) for call in calls],
            message=message,
            finish_reason="tool_calls" if calls and self.finish_reason == "stop" else self.finish_reason,
            prompt_tokens=max(prompt_tokens, cached_tokens),
            completion_tokens=_completion_tokens(self.usage) or count_tokens(written),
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
        self.usage.update(_usage_of(chunk, choice))
        self.is_whole |= bool(choice.get("message")) and "delta" not in choice
        self.finish_reason = _clean(choice.get("finish_reason") or self.finish_reason)
        delta = choice.get("delta") or choice.get("message") or {}
        if (given := delta.get("reasoning_content")) is not None:
            self.returned["reasoning_content"] = self.returned.get("reasoning_content", "") + _clean(given)
        for detail in delta.get("reasoning_details") or ():
            self._add_detail(detail)
        for words in _words_in(delta):
            if isinstance(words, Text) and words.text:
                yield from self.tags.feed(self._whole_characters(words.text))
            elif reasoning := _clean(words.text):
                self.tags.rule_out()
                yield Reasoning(reasoning)
        for fragment in delta.get("tool_calls") or ():
            self.calls.add(fragment)

    def _whole_characters(self, text: str) -> str:
        text, self.half_character = self.half_character + text, ""
        if "\ud800" <= text[-1] <= "\udbff":
            text, self.half_character = text[:-1], text[-1]
        return _clean(text)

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


class ToolCalls:
    """Assembles calls from fragments, which may lack an index or an id, or all carry the same index."""

    def __init__(self) -> None:
        self.calls: list[dict[str, Any]] = []

    def add(self, fragment: dict[str, Any]) -> None:
        function = fragment.get("function") or {}
        index, id, name = fragment.get("index"), fragment.get("id") or "", function.get("name") or ""
        arguments = function.get("arguments") or ""
        call = self._continued(index, id, name, bool(arguments))
        if call is None:
            self.calls.append(call := {"index": index, "id": "", "name": "", "arguments": ""})
        call["id"], call["name"] = call["id"] or _clean(id), call["name"] or _clean(name)
        call["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
        if fragment.get("extra_content"):
            call["extra_content"] = fragment["extra_content"]

    def _continued(self, index: int | None, id: str, name: str, has_arguments: bool) -> dict[str, Any] | None:
        candidates = [call for call in self.calls if index in (None, call["index"])]
        if not candidates:
            return None
        call = next((call for call in reversed(candidates) if id and call["id"] == id), candidates[-1])
        if not (name and call["name"]):
            return call
        is_another = name != call["name"] or id not in ("", call["id"])
        return None if is_another or (has_arguments and _is_json(call["arguments"])) else call

    def finished(self) -> list[dict[str, Any]]:
        result: dict[str, dict[str, Any]] = {}
        for call in self.calls:
            if call["name"]:
                # Nine letters and digits, the only form that Mistral's template takes.
                id = call["id"] if call["id"] and call["id"] not in result else secrets.token_hex(5)[:9]
                function = {"name": call["name"], "arguments": _clean(call["arguments"]).strip() or "{}"}
                extra = {"extra_content": call["extra_content"]} if "extra_content" in call else {}
                result[id] = {"id": id, "type": "function", "function": function, **extra}
        return list(result.values())


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def _clean(text: str) -> str:
    """Joins the halves of surrogate pairs, and drops what Postgres refuses. Line endings stay as they are."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore").replace("\0", "")


def _words_in(delta: dict[str, Any]) -> Iterator[Text | Reasoning]:
    """What a delta says, in order. Its content is text, or a list of parts of which some may be reasoning."""
    if reasoning := next(filter(None, map(delta.get, REASONING_FIELDS)), None):
        yield Reasoning(_flat(reasoning))
    content = delta.get("content") or delta.get("refusal") or []
    for part in [{"text": content}] if isinstance(content, str) else content:
        if part.get("type") in REASONING_PARTS or part.get("thought"):
            yield Reasoning(_flat(part.get("thinking") or part.get("reasoning") or part.get("text") or ""))
        else:
            yield Text(part.get("text") or "")


def _flat(text: str | list[dict[str, Any]]) -> str:
    return text if isinstance(text, str) else "".join(part.get("text") or "" for part in text)


def _usage_of(chunk: dict[str, Any], choice: dict[str, Any]) -> dict[str, Any]:
    """The counts in a chunk. Moonshot puts them in the choice, and llama.cpp has more beside them."""
    usage = chunk.get("usage") or choice.get("usage") or {}
    return usage | {"timings": chunk["timings"]} if "timings" in chunk else usage


def _count(usage: Any, *path: str) -> int:
    """The count at this path, or 0 if it is absent or absurd."""
    for name in path:
        usage = usage.get(name) if isinstance(usage, dict) else None
    return usage if isinstance(usage, int) and 0 < usage < 2**30 else 0


def _completion_tokens(usage: dict[str, Any]) -> int:
    """Gemini counts its thinking only in the total."""
    prompt = _count(usage, "prompt_tokens")
    return max(_count(usage, "completion_tokens"), prompt and _count(usage, "total_tokens") - prompt)
