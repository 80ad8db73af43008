"""The protocols that a chat request can travel in.

Everything else knows only Chat Completions. Another protocol is a translation of its request, and of each event of its
answer back into a chunk.
"""

from collections.abc import Callable
from dataclasses import dataclass

from multimind.llm.protocols import anthropic, responses
from multimind.llm.servers import Protocol, preset_for
from multimind.llm.targets import Target
from multimind.llm.wire import NO_THINKING, PROTOCOL, Body, without


@dataclass(frozen=True)
class Request:
    path: str
    body: Body
    as_chunk: Callable[[Body], Body] = lambda chunk: chunk


def request_for(target: Target, body: Body) -> Request:
    protocol, body, preset = body.get(PROTOCOL), without(body, PROTOCOL), preset_for(target.base_url)
    if preset.caches_on_request and "claude" in target.model:
        body |= {"messages": anthropic.with_cache_marks(body["messages"])}
    if protocol == Protocol.RESPONSES:
        return Request("/responses", responses.request(body), responses.as_chunk)
    if protocol == Protocol.ANTHROPIC:
        return Request("/messages", anthropic.request(body), anthropic.as_chunk)
    if preset.has_thinking_switch and body.get("reasoning_effort") == NO_THINKING:
        body = without(body, "reasoning_effort") | {"thinking": {"type": "disabled"}}
    return Request("/chat/completions", body)
