"""Answers in OpenAI's shapes."""

import time
from collections.abc import AsyncIterator
from concurrent.futures import Future
from typing import Any

from chat import sse
from chat.completions.relay import Relay
from chat.replies.follow import Progress, watch
from multimind.llm.errors import ContextOverflow, ModelError
from multimind.llm.events import Done

_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error", 502: "api_error"}


def error(status: int, message: str, *, code: str | None = None, param: str | None = None) -> dict[str, Any]:
    kind = _ERROR_TYPES.get(status, "invalid_request_error")
    return {"error": {"message": message, "type": kind, "param": param, "code": code}}


def model_error(failure: ModelError) -> tuple[dict[str, Any], int]:
    if isinstance(failure, ContextOverflow):
        return error(400, str(failure), code="context_length_exceeded", param="messages"), 400
    return error(502, str(failure)), 502


def completion(relay: Relay, done: Done) -> dict[str, Any]:
    message = {"role": "assistant", "content": relay.live.text or (None if done.tool_calls else "")}
    extras = {"reasoning_content": relay.live.reasoning, "tool_calls": done.message.get("tool_calls")}
    choice = {"index": 0, "message": message | _given(extras), "finish_reason": _finish_reason(done)}
    return _head(relay, "chat.completion") | {"choices": [choice], "usage": _usage(done)}


async def chunks(relay: Relay, running: Future, *, with_usage: bool) -> AsyncIterator[bytes]:
    head = _head(relay, "chat.completion.chunk")

    def chunk(delta: dict[str, Any], finish_reason: str | None = None) -> bytes:
        return sse.event(head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]})

    try:
        yield chunk({"role": "assistant", "content": ""})
        sent = Progress()
        async for now in watch(relay.live):
            # Text that turned out to be reasoning cannot be taken back, so the answer simply follows it.
            was_reasoning = not now.text.startswith(sent.text)
            delta = {
                "content": now.text if was_reasoning else now.text[len(sent.text) :],
                "reasoning_content": "" if was_reasoning else now.reasoning[len(sent.reasoning) :],
            }
            yield chunk(_given(delta)) if any(delta.values()) else sse.KEEP_ALIVE
            sent = now
    finally:
        running.cancel()

    if relay.error:
        yield sse.event(model_error(relay.error)[0])
    elif done := relay.done:
        if calls := done.message.get("tool_calls"):
            yield chunk({"tool_calls": [{"index": index, **call} for index, call in enumerate(calls)]})
        yield chunk({}, _finish_reason(done))
        if with_usage:
            yield sse.event(head | {"choices": [], "usage": _usage(done)})
    yield b"data: [DONE]\n\n"


def _head(relay: Relay, kind: str) -> dict[str, Any]:
    return {
        "id": f"chatcmpl-{relay.live.id.hex}",
        "object": kind,
        "created": int(time.time()),
        "model": str(relay.agent.pk),
    }


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _finish_reason(done: Done) -> str:
    return "tool_calls" if done.tool_calls else "length" if done.finish_reason == "length" else "stop"


def _usage(done: Done) -> dict[str, int]:
    counts = {"prompt_tokens": done.prompt_tokens, "completion_tokens": done.completion_tokens}
    return counts | {"total_tokens": sum(counts.values())}
