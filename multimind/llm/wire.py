"""The body of a chat request, in the form that the strictest servers accept."""

import json
import re
from typing import Any

from multimind.llm.presets import JSONMode, LengthParameter
from multimind.llm.targets import Target

Message = dict[str, Any]

OPENING = "(The conversation begins.)"
TOOL_PARAMETERS = ("tools", "tool_choice")
OPTIONAL_PARAMETERS = ("temperature", "top_p", "stop", "stream_options")


def request_body(
    target: Target, messages: list[Message], tools: list[dict] | None, options: dict[str, Any]
) -> dict[str, Any]:
    options = {name: value for name, value in options.items() if value is not None}
    body = {
        "model": target.model,
        "messages": normalise(messages),
        "stream": True,
        "stream_options": {"include_usage": True},
        str(target.length_parameter): min(options.pop("max_tokens", target.reply_tokens), target.reply_tokens),
        **({} if target.temperature is None else {"temperature": target.temperature}),
        **options,
    }
    if tools and target.supports_tools:
        body["tools"] = tools
    else:
        body = _without(body, *TOOL_PARAMETERS)
    return _with_reasoning(body) if target.needs_reasoning_back else body


def normalise(messages: list[Message]) -> list[Message]:
    """One system message, first; then the user and the assistant in turn, starting with the user."""
    result: list[Message] = []
    for message in messages:
        role = message["role"]
        if role != "tool" and not message.get("content") and not message.get("tool_calls"):
            continue
        if role in ("system", "developer"):
            role = "user" if result and result[-1]["role"] != "system" else "system"
        previous = result[-1] if result else {"role": ""}
        if role == previous["role"] != "tool" and not previous.get("tool_calls"):
            result[-1] = previous | message | {"role": role, "content": _join(previous, message)}
            continue
        if role == "assistant" and previous["role"] in ("", "system"):
            result.append({"role": "user", "content": OPENING})
        result.append(message | {"role": role})
    return result


def _join(first: Message, second: Message) -> str | list[dict]:
    contents = [message["content"] for message in (first, second) if message.get("content")]
    if all(isinstance(content, str) for content in contents):
        return "\n\n".join(contents)
    return [part for content in contents for part in _parts(content)]


def _parts(content: str | list[dict] | None) -> list[dict]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def text_of(message: Message) -> str:
    return "\n".join(part.get("text", "") for part in _parts(message.get("content")))


def asking_for_json(target: Target, messages: list[Message], schema: dict) -> tuple[list[Message], dict | None]:
    """The messages and the `response_format`. Some servers ignore the format, and some need the word "JSON"."""
    rule = f"Answer with JSON alone, following this JSON Schema:\n{json.dumps(schema, ensure_ascii=False)}"
    leading = next((index for index, message in enumerate(messages) if message["role"] != "system"), len(messages))
    formats: dict[str, dict] = {
        JSONMode.SCHEMA: {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}},
        JSONMode.OBJECT: {"type": "json_object"},
    }
    return [*messages[:leading], {"role": "system", "content": rule}, *messages[leading:]], formats.get(
        target.json_mode
    )


def amend(body: dict[str, Any], objection: str) -> dict[str, Any] | None:
    """The request without what the provider objected to, or None if that is nothing we can change.

    Each change can be made only once, so a provider that objects to everything ends the attempts.
    """

    def names(pattern: str) -> bool:
        return bool(re.search(rf"\b({pattern})\b", objection, re.IGNORECASE))

    if LengthParameter.MAX_TOKENS in body and names("max_completion_tokens"):
        return _without(body, "max_tokens") | {"max_completion_tokens": body["max_tokens"]}
    if names("reasoning_content") and (amended := _with_reasoning(body)) != body:
        return amended
    for name in (*OPTIONAL_PARAMETERS, *LengthParameter.values):
        if name in body and names(name):
            return _without(body, name)
    if "tools" in body and names("tools?|tool_choice|function.calling"):
        return _without(body, *TOOL_PARAMETERS)
    # Refusals of a format are worded too variously to be recognised, so any objection counts.
    if body.get("response_format", {}).get("type") == "json_schema":
        return body | {"response_format": {"type": "json_object"}}
    return _without(body, "response_format") if "response_format" in body else None


def _without(body: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in body.items() if name not in names}


def _with_reasoning(body: dict[str, Any]) -> dict[str, Any]:
    messages = [{"reasoning_content": ""} | m if m["role"] == "assistant" else m for m in body["messages"]]
    return body | {"messages": messages}
