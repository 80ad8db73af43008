"""The body of a chat request, in the form that the strictest servers accept."""

import json
from typing import Any

from multimind.llm.servers import JSONMode, LengthParameter, Protocol, preset_for
from multimind.llm.targets import Target

Message = dict[str, Any]
Body = dict[str, Any]

OPENING = "(The conversation begins.)"
TOOL_PARAMETERS = ("tools", "tool_choice", "parallel_tool_calls")
# Two fields of our own, which are not sent.
PROTOCOL = "protocol"  # that the request is translated into
WITHOUT_REASONING = "without_reasoning"  # the model has none to return
NOT_IN_RESPONSES = ("stop", "frequency_penalty", "presence_penalty", "seed", "logit_bias")
NO_THINKING = "none"
SMALL_WINDOW_TOKENS = 8192  # up to here, thinking would use up the room for the reply


def request_body(target: Target, messages: list[Message], tools: list[dict] | None, options: dict[str, Any]) -> Body:
    """The JSON of a chat request.

    `options` are further parameters in OpenAI's names. They win over the model's settings, unless they are None.
    """
    effort = target.reasoning_effort or (NO_THINKING if target.context_tokens <= SMALL_WINDOW_TOKENS else None)
    options = given({"temperature": target.temperature, "reasoning_effort": effort}) | given(options)
    body = {
        "model": target.model,
        "messages": normalise(messages),
        "stream": True,
        "stream_options": {"include_usage": True},
        str(target.length_parameter): min(options.pop("max_tokens", target.reply_tokens), target.reply_tokens),
        **options,
    }
    if tools and target.supports_tools:
        body["tools"] = tools
    else:
        body = without(body, *TOOL_PARAMETERS)
    protocol = preset_for(target.base_url).protocol
    if protocol and not (protocol == Protocol.RESPONSES and body.keys() & NOT_IN_RESPONSES):
        body[PROTOCOL] = protocol
    return with_reasoning(body) if target.needs_reasoning_back else body


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def length_of(body: Body) -> int | None:
    return next((body[name] for name in LengthParameter.values if name in body), None)


def chunk(finish_reason: str | None = None, **delta: Any) -> Body:
    return {"choices": [{"delta": delta, "finish_reason": finish_reason}]}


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
            result[-1] = _merged(previous, message) | {"role": role}
            continue
        if role == "assistant" and previous["role"] in ("", "system"):
            result.append({"role": "user", "content": OPENING})
        result.append(message | {"role": role})
    return result


def _merged(first: Message, second: Message) -> Message:
    if first.get("name") != second.get("name"):
        first, second = _signed(first), _signed(second)
    return first | second | {"content": _join(first, second)}


def _signed(message: Message) -> Message:
    """The message with its speaker's name in its text, since a merged message can carry only one `name`."""
    name, content = message.get("name"), message.get("content")
    if name and content:
        content = f"{name}: {content}" if isinstance(content, str) else [*parts_of(f"{name}:"), *content]
    return without(message, "name") | {"content": content}


def _join(first: Message, second: Message) -> str | list[dict]:
    contents = [message["content"] for message in (first, second) if message.get("content")]
    if all(isinstance(content, str) for content in contents):
        return "\n\n".join(contents)
    return [part for content in contents for part in parts_of(content)]


def parts_of(content: str | list[dict] | None) -> list[dict]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def text_of(message: Message) -> str:
    return "\n".join(part.get("text", "") for part in parts_of(message.get("content")))


def asking_for_json(target: Target, messages: list[Message], schema: dict) -> tuple[list[Message], dict | None]:
    """The messages and the `response_format`. Some servers ignore the format, and some need the word "JSON"."""
    rule = f"Answer with JSON alone, following this JSON Schema:\n{json.dumps(schema, ensure_ascii=False)}"
    formats: dict[str, dict] = {
        JSONMode.SCHEMA: {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}},
        JSONMode.OBJECT: {"type": "json_object"},
    }
    return with_rule(messages, rule), formats.get(target.json_mode)


def with_rule(messages: list[Message], rule: str) -> list[Message]:
    """The messages with one more instruction, after those that they open with."""
    leading = next((index for index, message in enumerate(messages) if message["role"] != "system"), len(messages))
    return [*messages[:leading], {"role": "system", "content": rule}, *messages[leading:]]


def without(fields: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in names}


def with_reasoning(body: Body) -> Body:
    """The request with `reasoning_content` on every earlier reply, as DeepSeek requires."""
    messages = [{"reasoning_content": ""} | m if m["role"] == "assistant" else m for m in body["messages"]]
    return body | {"messages": messages}
