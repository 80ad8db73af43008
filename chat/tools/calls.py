"""Offering tools to the model, and carrying out its calls."""

import json
import math
from collections.abc import Sequence
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.http import Http404
from django.utils.translation import gettext as _

from chat.models import Message, ToolCall
from chat.situation import Situation
from chat.tools.definitions import TOOLS, Result, Tool
from multimind.documents.models import Author
from multimind.documents.writing import Writer, writing_as
from multimind.errors import explain
from multimind.privacy.models import Exclusion, Source
from multimind.text import storable

MAX_ARGUMENT_CHARACTERS = 300_000

# These are offered only to an agent that has something in their folders.
_FOLDERS = {"use_skill": ("prompts/", "skills/"), "promote_prompt": ("prompts/",), "run_capability": ("capabilities/",)}
_TYPES = {"string": str, "object": dict}


def offered(situation: Situation, on_request: Sequence[str]) -> list[dict[str, Any]]:
    """In OpenAI's form. `on_request` are the paths of the agent's drafts, references and capabilities."""

    def is_useful(name: str) -> bool:
        return name not in _FOLDERS or any(path.startswith(_FOLDERS[name]) for path in on_request)

    return [_schema(name, tool) for name, tool in TOOLS.items() if tool.allowed(situation) and is_useful(name)]


def _schema(name: str, tool: Tool) -> dict[str, Any]:
    parameters = {
        "type": "object",
        "properties": {parameter: {"type": kind} for parameter, kind in tool.parameters.items()},
        "required": [parameter for parameter in tool.parameters if parameter not in tool.optional],
    }
    description = " ".join((tool.run.__doc__ or "").split())
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


def call_make(reply: Message, name: str, arguments: str) -> tuple[ToolCall, Result]:
    """Runs a call, or leaves it pending for the person. A bad one goes back to the model as an error."""
    situation = Situation.of(reply)
    call = ToolCall(message=reply, tool=storable(name)[:50])
    with writing_as(_writer(situation, reply)):
        try:
            tool = _allowed_tool(situation, call.tool)
            call.arguments = _parsed(tool, arguments)
        except ValidationError as error:
            return call, _fail(call, explain(error))
        is_allowed = name in situation.membership.allowed_tools and not tool.asks_again(situation, call.arguments)
        if tool.needs_approval(situation, call.arguments) and not is_allowed:
            call.status = ToolCall.Status.PENDING
            call.save()
            return call, Result("Waiting for the person's approval.")
        return call, call_run(situation, call)


def call_run(situation: Situation, call: ToolCall) -> Result:
    """Needs the transaction of `writing_as`."""
    try:
        with transaction.atomic():
            tool = _allowed_tool(situation, call.tool)
            if tool.writes and situation.remembers:
                _refuse_if_forgotten(call.message)
            result = tool.run(situation, _writer(situation, call.message), **call.arguments)
    except ValidationError as error:
        return _fail(call, explain(error))
    except (Http404, PermissionDenied) as error:
        return _fail(call, str(error))
    call.status = ToolCall.Status.DONE
    if tool.writes:
        call.arguments = {}
        call.revision_id = result.revision.id if result.revision and result.revision.is_new else None
    elif call.tool == "run_capability":
        call.detail = result.text
    call.save()
    return result


def _writer(situation: Situation, reply: Message) -> Writer:
    return Writer(situation.user, Author.AGENT, reply.source_id)


def _allowed_tool(situation: Situation, name: str) -> Tool:
    if name not in TOOLS or not TOOLS[name].allowed(situation):
        raise ValidationError(_("That tool is not available here."))
    return TOOLS[name]


def _refuse_if_forgotten(reply: Message) -> None:
    """Regenerating the reply to a forgotten turn must not learn it again."""
    if Source.objects.filter(pk=reply.source_id, exclusion=Exclusion.MEMORY).exists():
        raise ValidationError(_("This turn is kept out of memory, so nothing from it can be saved."))


def _parsed(tool: Tool, arguments: str) -> dict[str, Any]:
    if len(arguments) > MAX_ARGUMENT_CHARACTERS:
        raise ValidationError(_("The arguments are too long."))
    try:
        given = _storable(json.loads(arguments or "{}", strict=False, parse_constant=str, parse_float=_finite))
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise ValidationError(_("The arguments are not a JSON object."))
    parsed: dict[str, Any] = {}
    for name, kind in tool.parameters.items():
        value = given.get(name)
        if kind == "string" and isinstance(value, int | float):
            value = json.dumps(value)
        if isinstance(value, _TYPES[kind]):
            parsed[name] = value
        elif value is not None or name not in tool.optional:
            raise ValidationError(_("The argument “%(name)s” must be a JSON %(kind)s.") % {"name": name, "kind": kind})
    return parsed


def _finite(number: str) -> float | str:
    return float(number) if math.isfinite(float(number)) else number


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(key): _storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item) for item in value]
    return storable(value) if isinstance(value, str) else value


def _fail(call: ToolCall, reason: str) -> Result:
    call.status, call.detail, call.arguments = ToolCall.Status.FAILED, reason, {}
    call.save()
    return Result(f"Error: {reason}")
