"""Changes a request to meet a provider's objection, giving up as little as it can."""

import re
from collections.abc import Iterator
from typing import Any

from multimind.llm import overflow
from multimind.llm.capabilities import Capability
from multimind.llm.errors import ContextOverflow, ModelError
from multimind.llm.presets import LengthParameter
from multimind.llm.wire import NO_THINKING, TOOL_PARAMETERS, Body, with_reasoning, without

MOST_REQUESTS = 8
SAMPLING = ("temperature", "top_p", "stop", "frequency_penalty", "presence_penalty", "seed", "logit_bias")
DISPENSABLE = ("stream_options", "parallel_tool_calls", *LengthParameter.values)
# Each field of a message that a strict server may not know, and how an objection names it.
MESSAGE_FIELDS = {
    "reasoning_content": "reasoning_content",
    "reasoning_details": "reasoning_details",
    "name": r"messages\W+(\w+\W+){0,3}name",
}
SCHEMA_KEYWORDS = ("additionalProperties", "strict")

_TOOLS = r"(\b(tools|tool[ _-](use|choice|calling)|tool calls?|function[ _-]?call(s|ing)?)\b|工具|函数调用)"
_REFUSAL = (
    r"((not|n't|no longer) (\w+ )?(support|enabled|available|allowed|permitted|accept|implemented|valid param)"
    r"|unsupported|unrecogni[sz]ed|unknown (field|param)|disabled|cannot use|no endpoints|requires --|不支持)"
)
_SAME_SENTENCE = r"((?!\. ).){0,100}?"
TOOLS_REFUSED = re.compile(f"{_TOOLS}{_SAME_SENTENCE}{_REFUSAL}|{_REFUSAL}{_SAME_SENTENCE}{_TOOLS}", re.IGNORECASE)
# Gemini puts all tools inside one, so its inner number comes first.
TOOL_NUMBERS = (re.compile(r"function_declarations\[(\d{1,4})\]"), re.compile(r"\btools[\[.](\d{1,4})"))


class Negotiation:
    """One call's request, as it changes from objection to objection. No request is made twice."""

    def __init__(self, body: Body) -> None:
        self.body = body
        self.tried = [body]
        self.wider: list[Body] = []  # what else the last objection allowed

    def meet(self, error: ModelError) -> bool:
        """Takes the narrowest change that is new. False when there is none."""
        changes = list(
            _shorter(self.body, error.said) if isinstance(error, ContextOverflow) else _changes(self.body, error.said)
        )
        untried = [body for body in changes + self.wider if body not in self.tried]
        if not (changes and untried) or len(self.tried) >= MOST_REQUESTS:
            return False
        self.body, *self.wider = untried
        self.tried.append(self.body)
        return True

    def stop_thinking(self) -> bool:
        """Switches thinking off. False when that has been tried."""
        if any(body.get("reasoning_effort") == NO_THINKING for body in self.tried):
            return False
        self.body = self.body | {"reasoning_effort": NO_THINKING}
        self.tried.append(self.body)
        return True

    def given_up(self) -> tuple[Capability, ...]:
        """What the first request asked for and the latest does not."""
        first, last = self.tried[0], self.body
        offered, left = (
            len(body.get("tools", ())) if body.get("tool_choice") != "none" else 0 for body in (first, last)
        )
        lost = {
            Capability.TOOLS: offered and not left,
            Capability.SOME_TOOLS: 0 < left < offered,
            Capability.REASONING: first.get("reasoning_effort") not in (NO_THINKING, last.get("reasoning_effort")),
            Capability.JSON: first.get("response_format") != last.get("response_format"),
            Capability.SAMPLING: any(name in first and name not in last for name in SAMPLING),
        }
        return tuple(capability for capability, is_lost in lost.items() if is_lost)


def _shorter(body: Body, objection: str) -> Iterator[Body]:
    for name in LengthParameter.values:
        if name in body and (tokens := overflow.shorter_reply(objection, body[name])):
            yield body | {name: tokens}


def _changes(body: Body, objection: str) -> Iterator[Body]:
    """The requests that might meet the objection, the narrowest change first."""
    ways = (_parameters, _message_fields, _thinking, _tools, _unexplained)
    return (changed for way in ways for changed in way(body, objection) if changed != body)


def _names(objection: str, pattern: str) -> bool:
    return bool(re.search(rf"\b({pattern})\b", objection, re.IGNORECASE | re.ASCII))


def _parameters(body: Body, objection: str) -> Iterator[Body]:
    if "max_tokens" in body and _names(objection, "max_completion_tokens"):
        yield without(body, "max_tokens") | {"max_completion_tokens": body["max_tokens"]}
    for name in (*DISPENSABLE, *SAMPLING):
        if _names(objection, name.replace("_", "[_ ]?")):  # xAI names them in camel case
            yield without(body, name)
    if _names(objection, "penalty"):
        yield without(body, "frequency_penalty", "presence_penalty")
    if _names(objection, "stream|streaming"):
        yield without(body, "stream_options") | {"stream": False}
    if _names(objection, "response_format|json"):
        yield _simpler_format(body)


def _message_fields(body: Body, objection: str) -> Iterator[Body]:
    if _names(objection, "reasoning_content"):
        yield with_reasoning(body)
    for field, pattern in MESSAGE_FIELDS.items():
        if _names(objection, pattern):
            yield body | {"messages": [without(message, field) for message in body["messages"]]}


def _thinking(body: Body, objection: str) -> Iterator[Body]:
    if _names(objection, "reasoning_?effort|reasoning|think|thinking"):
        # Newer OpenAI models think unless told not to, and take tools only when they do not.
        if "tools" in body and re.search(_TOOLS, objection, re.IGNORECASE):
            yield body | {"reasoning_effort": NO_THINKING}
        yield without(body, "reasoning_effort")


def _tools(body: Body, objection: str) -> Iterator[Body]:
    if not (tools := body.get("tools")):
        return
    if _names(objection, "tool.choice"):
        # Without "none", the model would be free to call them.
        yield without(body, *TOOL_PARAMETERS) if body.get("tool_choice") == "none" else without(body, "tool_choice")
    for keyword in SCHEMA_KEYWORDS:
        if _names(objection, keyword):
            yield body | {"tools": _without_keyword(tools, keyword)}
    if (blamed := _blamed_tool(tools, objection)) is not None:
        others = tools[:blamed] + tools[blamed + 1 :]
        yield body | {"tools": others} if others else without(body, *TOOL_PARAMETERS)
    elif TOOLS_REFUSED.search(objection):
        yield without(body, *TOOL_PARAMETERS)


def _blamed_tool(tools: list[dict], objection: str) -> int | None:
    """The place of the one tool whose definition the server finds fault with."""
    for pattern in TOOL_NUMBERS:
        if (number := pattern.search(objection)) and int(number[1]) < len(tools):
            return int(number[1])
    named = re.search(r"schema for (?:function|tool) \W?([\w-]+)", objection, re.IGNORECASE)
    names = [tool.get("function", {}).get("name") for tool in tools]
    return names.index(named[1]) if named and named[1] in names else None


def _without_keyword(schema: Any, keyword: str) -> Any:
    if isinstance(schema, list):
        return [_without_keyword(part, keyword) for part in schema]
    if isinstance(schema, dict):
        kept = {name: part for name, part in schema.items() if not (name == keyword and isinstance(part, bool))}
        return {name: _without_keyword(part, keyword) for name, part in kept.items()}
    return schema


def _unexplained(body: Body, objection: str) -> Iterator[Body]:
    """Refusals of a format are worded too variously to be recognised, so any objection counts."""
    yield _simpler_format(body)


def _simpler_format(body: Body) -> Body:
    if body.get("response_format", {}).get("type") == "json_schema":
        return body | {"response_format": {"type": "json_object"}}
    return without(body, "response_format")
