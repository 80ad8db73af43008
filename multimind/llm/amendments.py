"""Changes a request to meet a provider's objection, giving up as little as it can."""

import hashlib
import json
import re
import time
from collections.abc import Iterator

from multimind.llm import schemas
from multimind.llm.errors import ContextOverflow, ModelError
from multimind.llm.events import Feature
from multimind.llm.failures import NO_GRAMMAR, shorter_reply
from multimind.llm.servers import LengthParameter, Protocol, Server
from multimind.llm.wire import (
    NO_THINKING,
    NOT_IN_RESPONSES,
    PROTOCOL,
    TOOL_PARAMETERS,
    WITHOUT_REASONING,
    Body,
    with_reasoning,
    without,
)

MOST_REQUESTS = 8
LESSON_SECONDS = 3600  # a server may have been upgraded, or started with other flags
MOST_LESSONS = 200
SAMPLING = ("temperature", "top_p", "stop", "frequency_penalty", "presence_penalty", "seed", "logit_bias")
DISPENSABLE = ("stream_options", "parallel_tool_calls", *LengthParameter.values)
# Each field of a message that a strict server may not know, and how an objection names it.
MESSAGE_FIELDS = {
    "reasoning_content": "reasoning_content",
    "reasoning_details": "reasoning_details|signature|invalid_encrypted_content",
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

# When and in what form a server last took a request that it had refused, so that the next reply asks only once.
_lessons: dict[tuple[str, bytes], tuple[float, Body]] = {}


def forget_lessons() -> None:
    _lessons.clear()


class Negotiation:
    """One call's request, as it changes from objection to objection. No request is made twice."""

    def __init__(self, server: Server, asked: Body) -> None:
        self.server, self.asked = server, asked
        self.body = self._as_last_taken()
        self.tried = [self.body]
        self.wider: list[Body] = []  # what else the last objection allowed
        self.suits_any_prompt = True  # no change so far was for this prompt's sake

    def meet(self, error: ModelError) -> bool:
        """Takes the narrowest change that is new. False when there is none."""
        if isinstance(error, ContextOverflow):
            changes, self.suits_any_prompt = list(_shorter(self.body, error.said)), False
        else:
            changes = [*_protocol(self.body, error), *_changes(self.body, error.said)]
        untried = [body for body in changes + self.wider if body not in self.tried]
        # Leaving out a faulty tool is progress, so it uses up no attempt.
        faulty = len(self.asked.get("tools", ())) - len(self.body.get("tools") or self.asked.get("tools", ()))
        if not (changes and untried) or len(self.tried) >= MOST_REQUESTS + faulty:
            return False
        self.body, *self.wider = untried
        self.tried.append(self.body)
        return True

    def settle(self) -> None:
        """Remembers the changes that led to an answer."""
        if len(self.tried) > 1 and self.suits_any_prompt:
            _lessons[self._lesson_key()] = time.monotonic(), without(self.body, "messages")
            for oldest in list(_lessons)[:-MOST_LESSONS]:
                _lessons.pop(oldest, None)

    def stop_thinking(self) -> bool:
        """Switches thinking off. False when that has been tried."""
        if any(body.get("reasoning_effort") == NO_THINKING for body in self.tried):
            return False
        self.body, self.suits_any_prompt = self.body | {"reasoning_effort": NO_THINKING}, False
        self.tried.append(self.body)
        return True

    def given_up(self) -> tuple[Feature, ...]:
        """What the first request asked for and the latest does not."""
        first, last = self.asked, self.body
        offered, left = (
            len(body.get("tools", ())) if body.get("tool_choice") != "none" else 0 for body in (first, last)
        )
        lost = {
            Feature.TOOLS: offered and not left,
            Feature.SOME_TOOLS: 0 < left < offered,
            Feature.REASONING: first.get("reasoning_effort") not in (NO_THINKING, last.get("reasoning_effort")),
            Feature.JSON: first.get("response_format") != last.get("response_format"),
            Feature.SAMPLING: any(name in first and name not in last for name in SAMPLING),
        }
        return tuple(capability for capability, is_lost in lost.items() if is_lost)

    def _as_last_taken(self) -> Body:
        learnt_at, taken = _lessons.get(self._lesson_key(), (0, {})) if _lessons else (0, {})
        is_fresh = taken and time.monotonic() - learnt_at < LESSON_SECONDS
        return taken | {"messages": self.asked["messages"]} if is_fresh else self.asked

    def _lesson_key(self) -> tuple[str, bytes]:
        """A lesson holds for the very same tools and settings. So what one odd request lost, nobody else's loses."""
        return self.server.base_url, hashlib.sha256(json.dumps(without(self.asked, "messages")).encode()).digest()


def _shorter(body: Body, objection: str) -> Iterator[Body]:
    for name in LengthParameter.values:
        if name in body and (tokens := shorter_reply(objection, body[name])):
            yield body | {name: tokens}


def _protocol(body: Body, error: ModelError) -> Iterator[Body]:
    """OpenAI's models name the protocol that they need, even behind a gateway, which may not have it."""
    if PROTOCOL not in body and "/responses" in error.said:
        yield without(body, *NOT_IN_RESPONSES) | {PROTOCOL: Protocol.RESPONSES}
    elif body.get(PROTOCOL) == Protocol.RESPONSES:
        if _names(error.said, "encrypted content is not supported"):
            yield body | {WITHOUT_REASONING: True}
        if error.values.get("status") in (404, 405) or _names(error.said, "responses api"):
            yield without(body, PROTOCOL, WITHOUT_REASONING)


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
    if _names(objection, "reasoning_?effort|effort|reasoning|think|thinking"):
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
            yield body | {"tools": schemas.without_keywords(tools, [keyword])}
    if NO_GRAMMAR.search(objection):
        yield body | {"tools": schemas.without_keywords(tools, schemas.LIMITS)}
        yield body | {"tools": [*map(_plain_tool, tools)]}
        yield without(body, *TOOL_PARAMETERS)
    elif blamed := _blamed_tools(tools, objection):
        others = [tool for place, tool in enumerate(tools) if place not in blamed]
        yield body | {"tools": others} if others else without(body, *TOOL_PARAMETERS)
    elif TOOLS_REFUSED.search(objection):
        yield without(body, *TOOL_PARAMETERS)


def _blamed_tools(tools: list[dict], objection: str) -> set[int]:
    """The places of the tools whose definitions the server finds fault with."""
    for pattern in TOOL_NUMBERS:
        if places := {int(number) for number in pattern.findall(objection)} & set(range(len(tools))):
            return places
    named = re.findall(r"schema for (?:function|tool) \W?([\w-]+)", objection, re.IGNORECASE)
    return {place for place, tool in enumerate(tools) if tool.get("function", {}).get("name") in named}


def _plain_tool(tool: dict) -> dict:
    function = tool.get("function", {})
    schema = schemas.plain({"properties": {}} | (function.get("parameters") or {}))
    return tool | {"function": function | {"parameters": schema}}


def _unexplained(body: Body, objection: str) -> Iterator[Body]:
    """Refusals of a format are worded too variously to be recognised, so any objection counts."""
    yield _simpler_format(body)


def _simpler_format(body: Body) -> Body:
    if body.get("response_format", {}).get("type") == "json_schema":
        return body | {"response_format": {"type": "json_object"}}
    return without(body, "response_format")
