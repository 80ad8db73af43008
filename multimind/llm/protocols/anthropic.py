"""Anthropic's Messages API, and Claude's cache marks. Its endpoint for OpenAI's clients cannot cache a prompt."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from multimind.llm.wire import NO_THINKING, Body, Message, chunk, given, length_of, parts_of

_FORMAT = "anthropic-claude-v1"  # OpenRouter's name for this reasoning, which travels in its `reasoning_details`
_DATA_URL = re.compile(r"data:([^;,]+);base64,(.*)", re.DOTALL)
_TOOL_CHOICES = {"auto": "auto", "none": "none", "required": "any"}
_PROMPT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_FINISH_REASONS = {
    "max_tokens": "length",
    "refusal": "content_filter",
    "model_context_window_exceeded": "model_context_window_exceeded",
}


def request(body: Body) -> Body:
    """Anthropic itself joins neighbouring messages of one role, as the results of several calls are."""
    messages = [
        {"role": "user" if message["role"] == "tool" else message["role"], "content": [*_blocks(message)]}
        for message in body["messages"]
    ]
    effort, stop = body.get("reasoning_effort"), body.get("stop")
    return given(
        {name: body.get(name) for name in ("model", "stream", "temperature", "top_p")}
        | {
            "system": messages.pop(0)["content"] if messages[0]["role"] == "system" else None,
            "messages": messages,
            "max_tokens": length_of(body),
            "stop_sequences": [stop] if isinstance(stop, str) else stop,
            "thinking": effort and {"type": "disabled" if effort == NO_THINKING else "adaptive"},
            "output_config": {"effort": effort} if effort not in (None, NO_THINKING) else None,
            "tools": [_tool(tool.get("function", {})) for tool in body.get("tools", ())] or None,
            "tool_choice": _tool_choice(body.get("tool_choice")),
        }
    )


def _tool(function: dict[str, Any]) -> dict[str, Any]:
    schema = {"type": "object"} | (function.get("parameters") or {})
    return given({"name": function.get("name"), "description": function.get("description"), "input_schema": schema})


def _tool_choice(choice: Any) -> dict[str, str] | None:
    match choice:
        case {"function": {"name": name}}:
            return {"type": "tool", "name": name}
        case str():
            return {"type": _TOOL_CHOICES.get(choice, "auto")}
    return None


def _blocks(message: Message) -> Iterator[dict[str, Any]]:
    parts = [_part(part) for part in parts_of(message.get("content") or None)]
    if message["role"] == "tool":
        mark = {"cache_control": parts[-1].pop("cache_control", None) if parts else None}
        yield given({"type": "tool_result", "tool_use_id": message.get("tool_call_id"), "content": parts} | mark)
        return
    for detail in message.get("reasoning_details", ()):
        if detail.get("format") == _FORMAT and "data" in detail:
            yield {"type": "redacted_thinking", "data": detail["data"]}
        elif detail.get("format") == _FORMAT:
            yield {"type": "thinking", "thinking": detail.get("text", ""), "signature": detail.get("signature")}
    yield from (part for part in parts if part.get("text", ".").strip())  # a blank text is refused
    for call in message.get("tool_calls") or ():
        function = call.get("function", {})
        yield {"type": "tool_use", "id": call.get("id"), "name": function.get("name"), "input": _input(function)}


def _part(part: dict[str, Any]) -> dict[str, Any]:
    if not (picture := part.get("image_url")):
        return dict(part)
    if inline := _DATA_URL.fullmatch(picture["url"]):
        return {"type": "image", "source": {"type": "base64", "media_type": inline[1], "data": inline[2]}}
    return {"type": "image", "source": {"type": "url", "url": picture["url"]}}


def _input(function: dict[str, Any]) -> dict[str, Any]:
    with suppress(ValueError, TypeError):
        if isinstance(arguments := json.loads(function.get("arguments", "")), dict):
            return arguments
    return {}


def as_chunk(event: Body) -> Body:
    index = event.get("index")
    thought = {"type": "reasoning.text", "format": _FORMAT, "index": index}
    match event.get("content_block") or event.get("delta") or event:
        case {"type": "message_start", "message": {"usage": usage}}:
            return {"usage": usage | {"prompt_tokens": sum(usage.get(name) or 0 for name in _PROMPT_COUNTS)}}
        case {"type": "text_delta", "text": text}:
            return chunk(content=text)
        case {"type": "thinking_delta", "thinking": text}:
            return chunk(reasoning=text, reasoning_details=[thought | {"text": text}])
        case {"type": "signature_delta", "signature": signature}:
            return chunk(reasoning_details=[thought | {"signature": signature}])
        case {"type": "redacted_thinking", "data": data}:
            return chunk(reasoning_details=[thought | {"type": "reasoning.encrypted", "data": data}])
        case {"type": "tool_use", "id": id, "name": name}:
            return chunk(tool_calls=[{"index": index, "id": id, "function": {"name": name}}])
        case {"type": "input_json_delta", "partial_json": piece}:
            return chunk(tool_calls=[{"index": index, "function": {"arguments": piece}}])
        case {"stop_reason": str(reason)}:
            written = event.get("usage", {}).get("output_tokens")
            return chunk(_FINISH_REASONS.get(reason, "stop")) | {"usage": {"completion_tokens": written}}
    return {"error": event.get("error")}


def with_cache_marks(messages: list[Message]) -> list[Message]:
    """Asks Claude to cache up to the end of the system message, of the history, and of the latest tool results.

    The new message is left unmarked: it carries recalled text and the time, so no later turn repeats it.
    """
    roles = [message["role"] for message in messages]
    newest = max((at for at, role in enumerate(roles) if role == "user"), default=0)
    ends = {newest - 1} | {at for at, role in ((0, "system"), (len(roles) - 1, "tool")) if roles[at] == role}
    return [_with_mark(message) if at in ends else message for at, message in enumerate(messages)]


def _with_mark(message: Message) -> Message:
    if not message.get("content"):
        return message
    *earlier, last = parts_of(message["content"])
    return message | {"content": [*earlier, last | {"cache_control": {"type": "ephemeral"}}]}
