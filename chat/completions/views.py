"""OpenAI's protocol, in which each agent is a model."""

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

from chat.completions import answering
from chat.completions.starting import CompletionSerializer, completion_start
from chat.turn.follow import wait_on, watch
from identities.models import Agent
from multimind.llm.errors import ModelError
from multimind.text import storable
from multimind.web import sse
from multimind.web.api import caller, validated

_PARAMETERS = {"files": "messages"}  # what the protocol calls a field that the site refuses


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
            return Response(*answering.model_error(exc))
        response = super().handle_exception(exc)
        path, message = _first_problem(response.data)
        code = "invalid_api_key" if response.status_code == 401 else getattr(message, "code", None)
        param = ".".join(_PARAMETERS.get(name, name) for name in path) or None
        text = f"{param}: {message}" if param else str(message)
        response.data = answering.error(response.status_code, text, code=code, param=param)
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
            return Response(answering.whole(turn))
        with_usage = bool((given.get("stream_options") or {}).get("include_usage"))
        return sse.response(answering.streamed(turn, with_usage=with_usage))
