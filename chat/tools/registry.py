"""What a tool is, and how one is declared."""

import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from django.utils.functional import cached_property

from chat.conversations.context import TurnContext
from chat.prompt.parts import Part
from multimind.database.loop import DatabaseThreads
from multimind.versions.models import Revision
from multimind.versions.writing import Writer, writing_as

F = TypeVar("F", bound=Callable[..., Any])
Condition = Callable[[TurnContext, dict[str, Any]], bool]

_JSON_TYPES = {str: "string", int: "integer", int | None: "integer", dict: "object", dict | None: "object"}

in_tool_thread = DatabaseThreads(2)  # apart from those that start and save replies


@dataclass(frozen=True)
class Result:
    text: str = "Done."  # for the model, and not stored
    revision: Revision | None = None
    parts: Sequence[Part] = ()  # also for the model, and recorded as sent
    sources: Sequence[dict[str, str]] = ()  # the web pages that an outside tool gave


def _never(context: TurnContext, arguments: dict[str, Any]) -> bool:
    return False


@dataclass(frozen=True)
class Tool:
    run: Callable[..., Awaitable[Result]]  # given the context, the writer and the arguments
    parameters: Mapping[str, str]  # each one's JSON type
    allowed: Callable[[TurnContext], Any] = lambda context: True
    needs_approval: Condition = _never
    writes: bool = False  # its arguments are then kept only in what it wrote
    optional: Sequence[str] = ()
    asks_again: Condition = _never  # though the person has allowed it in this conversation
    description: str = ""
    folders: tuple[str, ...] = ()  # it is offered only to an agent that has something to load from one of them
    offered_as: Mapping[str, dict[str, Any]] = field(default_factory=dict)  # fuller schemas, to guide the model
    keeps_result: bool = False  # for the person to read

    # For a tool that sends something outside.
    server: str = ""  # the name of where it goes
    own_schema: dict[str, Any] | None = None  # a server's, which that server checks itself
    check: Callable[[TurnContext, dict[str, Any]], dict[str, Any]] | None = None  # gives the arguments to approve

    @cached_property
    def schema(self) -> dict[str, Any]:
        """The JSON Schema that its arguments are checked against."""
        return {
            "type": "object",
            "properties": {name: {"type": kind} for name, kind in self.parameters.items()},
            "required": [name for name in self.parameters if name not in self.optional],
        }


TOOLS: dict[str, Tool] = {}


def tool(*, writes: bool = False, **options: Any) -> Callable[[F], F]:
    """Declares a function as a `Tool` with these options. Its docstring and signature describe it to the model.

    A coroutine runs on the background loop, and may wait for as long as it needs. A plain function is for quick work
    on the database, and runs in a thread that is kept for tools.
    """

    def register(function: F) -> F:
        is_async = inspect.iscoroutinefunction(function)
        _context, _by, *parameters = inspect.signature(function).parameters.values()
        TOOLS[function.__name__] = Tool(
            run=function if is_async else partial(in_tool_thread, partial(_write, function) if writes else function),
            description=" ".join((function.__doc__ or "").split()),
            parameters={each.name: _JSON_TYPES[each.annotation] for each in parameters},
            optional=[each.name for each in parameters if each.default is not each.empty],
            writes=writes,
            **options,
        )
        return function

    return register


def _write(function: Callable[..., Result], context: TurnContext, by: Writer, /, **arguments: Any) -> Result:
    with writing_as(by):
        return function(context, by, **arguments)
