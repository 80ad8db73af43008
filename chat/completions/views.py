"""OpenAI's protocol, in which each agent is a model: its routes, and its shapes of answers and errors."""

import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.utils.translation import gettext as _
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat.completions.starting import CompletionSerializer, completion_start
from chat.models import Caveat
from chat.turn.follow import Progress, stop, wait_on, watch
from chat.turn.state import Turn
from identities.models import Agent
from multimind.llm.errors import ContextOverflow, ModelError
from multimind.llm.thinking import CLOSE
from multimind.text import storable
from multimind.web import sse
from multimind.web.api import caller, validated

_PARAMETERS = {"files": "messages"}  # what the protocol calls a field that the site refuses

_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error", 502: "api_error"}


class OpenAIView(APIView):
    allows_agent_keys = True
    schema = None  # OpenAI publishes this protocol's

    def agents(self) -> QuerySet[Agent]:
        usable = Agent.objects.usable_by(caller(self.request))
        only = getattr(self.request.auth, "agent_id", None)
        return usable.filter(pk=only) if only else usable

    def agent_named(self, name: str) -> Agent:
        """Finds an agent by id or, among the caller's own, by name: anyone could publish under a familiar name."""
        found = self.agents().filter(name=storable(name), owner=caller(self.request))
        with suppress(ValueError):
            found = self.agents().filter(pk=UUID(name))
        if not (agent := found.first()):
            raise NotFound(
                _("There is no such model. /v1/models lists the agents that you can use."), "model_not_found"
            )
        return agent

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, ModelError):
            return Response(*_model_error(exc))
        response = super().handle_exception(exc)
        path, message = _first_problem(response.data)
        code = "invalid_api_key" if response.status_code == 401 else getattr(message, "code", None)
        param = ".".join(_PARAMETERS.get(name, name) for name in path) or None
        text = f"{param}: {message}" if param else str(message)
        response.data = _error(response.status_code, text, code=code, param=param)
        return response


def _first_problem(errors: Any) -> tuple[list[str], str]:
    """Where DRF's nested errors first point, and what they say there."""
    if isinstance(errors, list):
        return _first_problem(errors[0])
    if not isinstance(errors, dict):
        return [], errors
    name, inner = next(iter(errors.items()))
    path, message = _first_problem(inner)
    return path if name in ("detail", "non_field_errors") else [str(name), *path], message


def _model(agent: Agent) -> dict[str, Any]:
    created = int(agent.created_at.timestamp())
    return {"id": str(agent.pk), "object": "model", "created": created, "owned_by": "multimind", "name": agent.name}


class Models(OpenAIView):
    def get(self, request: Request) -> Response:
        return Response({"object": "list", "data": [_model(agent) for agent in self.agents()]})


class OneModel(OpenAIView):
    def get(self, request: Request, name: str) -> Response:
        return Response(_model(self.agent_named(name)))


class Completions(OpenAIView):
    def post(self, request: Request) -> HttpResponseBase:
        given = validated(CompletionSerializer, request.data)
        turn = completion_start(caller(request), self.agent_named(given["model"]), given)
        # Until a stream's first sign of life, a failure can still have its own status code.
        wait_on(watch(turn.live), until=lambda now: given["stream"] and bool(now.text or now.reasoning or now.activity))
        if turn.live.ended and turn.outcome.error and not (given["stream"] and turn.live.text):
            raise turn.outcome.error
        if not given["stream"]:
            return Response(_whole(turn))
        with_usage = bool((given.get("stream_options") or {}).get("include_usage"))
        return sse.response(streamed(turn, with_usage=with_usage))


def _error(status: int, message: str, *, code: str | None = None, param: str | None = None) -> dict[str, Any]:
    kind = _ERROR_TYPES.get(status, "invalid_request_error")
    return {"error": {"message": message, "type": kind, "param": param, "code": code}}


def _model_error(failure: ModelError) -> tuple[dict[str, Any], int]:
    if isinstance(failure, ContextOverflow):
        return _error(400, str(failure), code="context_length_exceeded", param="messages"), 400
    return _error(502, str(failure)), 502


def _whole(turn: Turn) -> dict[str, Any]:
    message = {"role": "assistant", "content": turn.live.text or (None if turn.client_calls else "")}
    extras = {"reasoning_content": turn.live.reasoning, "tool_calls": turn.client_calls, **_reasoning_details(turn)}
    choice = {"index": 0, "message": message | _given(extras), "finish_reason": _finish_reason(turn)}
    return _head(turn, "chat.completion") | {"choices": [choice], "usage": _usage(turn)}


async def streamed(turn: Turn, *, with_usage: bool) -> AsyncIterator[bytes]:
    """The reply as chunks. A client that hangs up stops it."""
    head = _head(turn, "chat.completion.chunk")

    def chunk(delta: dict[str, Any], finish_reason: str | None = None) -> bytes:
        return sse.event(head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]})

    try:
        yield chunk({"role": "assistant", "content": ""})
        sent = Progress()
        async for now in watch(turn.live):
            delta, sent = _given(_delta(sent, now)), now
            yield chunk(delta) if delta else sse.KEEP_ALIVE
    finally:
        stop(turn.live)

    if turn.outcome.error:
        yield sse.event(_model_error(turn.outcome.error)[0])
    else:
        calls = [{"index": index, **call} for index, call in enumerate(turn.client_calls)]
        if ending := _given({"tool_calls": calls, **_reasoning_details(turn)}):
            yield chunk(ending)
        yield chunk({}, _finish_reason(turn))
        if with_usage:
            yield sse.event(head | {"choices": [], "usage": _usage(turn)})
    yield b"data: [DONE]\n\n"


def _delta(sent: Progress, now: Progress) -> dict[str, str]:
    """What is new. Text that turns out to be reasoning cannot be taken back, so it gets the tag that closes it."""
    kept = min([len(sent.text), *now.taken_back[len(sent.taken_back) :]])
    reasoning = now.reasoning[len(sent.reasoning) :]
    if void := sent.text[kept:]:
        return {"content": f"{reasoning.removeprefix(void)}{CLOSE}\n\n{now.text[kept:]}"}
    return {"content": now.text[kept:], "reasoning_content": reasoning}


def _head(turn: Turn, kind: str) -> dict[str, Any]:
    return {
        "id": f"chatcmpl-{turn.live.id.hex}",
        "object": kind,
        "created": int(time.time()),
        "model": str(turn.request.context.agent.pk),
    }


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _reasoning_details(turn: Turn) -> dict[str, Any]:
    """The signed reasoning that some providers want back from the client."""
    return {"reasoning_details": turn.answers[-1].message.get("reasoning_details")} if turn.answers else {}


def _finish_reason(turn: Turn) -> str:
    return "tool_calls" if turn.client_calls else "length" if Caveat.LENGTH in turn.caveats else "stop"


def _usage(turn: Turn) -> dict[str, Any]:
    counts = {
        "prompt_tokens": sum(done.prompt_tokens for done in turn.answers),
        "completion_tokens": sum(done.completion_tokens for done in turn.answers),
    }
    cached = sum(done.cached_tokens for done in turn.answers)
    details = {"prompt_tokens_details": {"cached_tokens": cached}} if cached else {}
    return {**counts, "total_tokens": sum(counts.values()), **details}
