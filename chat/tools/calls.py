"""Carrying out the model's calls. No transaction is open, and no shared thread is held, while a tool runs."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import Model
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from chat.conversations.context import TurnContext
from chat.conversations.following import writings_follow
from chat.models import Message, ToolCall
from chat.outside.servers.listing import MAX_NAME_LENGTH
from chat.prompt import outside, parts
from chat.prompt.build import json_tokens
from chat.prompt.parts import Part
from chat.tools import arguments
from chat.tools.definitions import TOOLS
from chat.tools.outside import server_tools, web_tools
from chat.tools.registry import Result, Tool, in_tool_thread
from identities.budget import fitting
from multimind.database.loop import in_database
from multimind.errors import explain
from multimind.llm.events import Done
from multimind.privacy.rows import kept_local
from multimind.text import storable
from multimind.versions.models import Author
from multimind.versions.writing import Writer, writing_as

MAX_CALLS_AT_ONCE = 16
WITHHELD = "[The person keeps some of this for local models, so you are not given it.]"
RESULTS_SHARE = 0.3  # of the room that is left, for each result

BEAT_SECONDS = 0.5


class Access(Enum):
    """Which of the agent's tools a turn may use."""

    ALL = auto()
    WITHOUT_APPROVAL = auto()  # nobody is there to give it
    NONE = auto()


@dataclass
class Round:
    """The calls in one of the model's answers, and what the model is told of them."""

    reply: Message
    access: Access
    shown: Collection[Model]  # the rows that the reply has been given, any of which its arguments may repeat
    room: int
    messages: list[dict[str, Any]] = field(default_factory=list)  # the calls, then their results
    found: list[Part] = field(default_factory=list)  # the parts among those results
    withheld: set[Model] = field(default_factory=set)  # from them, because it is kept local
    waits: bool = False  # for the person's approval

    async def run(self, answer: Done, *, is_local: bool) -> None:
        """Makes the calls in order. If the reply is stopped, a call that has begun is still recorded."""
        replayed = [_shortened(call, self.allowance) for call in answer.message["tool_calls"]]
        self.messages.append(answer.message | {"tool_calls": replayed})
        for wanted in answer.tool_calls[:MAX_CALLS_AT_ONCE]:
            result = await asyncio.shield(_make(self, wanted.name, wanted.arguments))
            self._add_result(wanted.id, result if is_local else await self._without_local(result))
        for wanted in answer.tool_calls[MAX_CALLS_AT_ONCE:]:
            self._add_result(wanted.id, Result("Error: too many calls at once."))

    @property
    def allowance(self) -> int:
        return max(100, int((self.room - json_tokens(self.messages)) * RESULTS_SHARE))

    async def _without_local(self, result: Result) -> Result:
        """The result, less the parts that hold anything which is kept local."""
        rows = {row for part in result.parts for row in part.rows}
        if not (rows and (local := await in_tool_thread(kept_local, rows))):
            return result
        self.withheld |= {row for row in rows if row.pk in local}
        rest = [part for part in result.parts if self.withheld.isdisjoint(part.rows)]
        return replace(result, text=f"{result.text if rest else ''}\n{WITHHELD}".strip(), parts=rest)

    def _add_result(self, call_id: str, result: Result) -> None:
        allowance = self.allowance
        found = fitting((part.within(allowance) for part in result.parts), lambda part: part.tokens, allowance)
        content = parts.content([Part("", result.text).within(allowance), *found])
        self.messages.append({"role": "tool", "tool_call_id": call_id, "content": content})
        self.found += found


def _shortened(call: dict[str, Any], allowance: int) -> dict[str, Any]:
    """A call without arguments that are too long: the model need not read again a file that it has just written."""
    if json_tokens(call) <= allowance:
        return call
    return call | {"function": call["function"] | {"arguments": '{"left_out": "for space"}'}}


async def _make(round: Round, name: str, given: str) -> Result:
    """Runs a call, or leaves it pending for the person. A bad one goes back to the model as an error."""
    context = await in_tool_thread(TurnContext.of, round.reply)
    call = ToolCall(message=round.reply, tool=storable(name)[:MAX_NAME_LENGTH])
    by = Writer(context.user, Author.AGENT, round.reply.source_id, shown=round.shown)
    try:
        waits = await in_tool_thread(_check, context, call, given, round.access)
    except ValidationError as error:
        result = _failed(call, explain(error))
    else:
        if waits:
            call.status, result = ToolCall.Status.PENDING, Result("Waiting for the person's approval.")
        elif call.server:
            call.status, call.heartbeat_at = ToolCall.Status.RUNNING, timezone.now()
            await in_tool_thread(_save, by, call)
            result = await run_until_stopped(context, by, call)
        else:
            result = await _run(context, by, call)
    await in_tool_thread(_save, by, call)
    round.waits |= call.status == ToolCall.Status.PENDING
    return result


async def run_until_stopped(context: TurnContext, by: Writer, call: ToolCall) -> Result:
    """Runs a call whose row says that it is running, for as long as it says so. The caller saves how it went."""
    row = ToolCall.objects.filter(pk=call.pk, status=ToolCall.Status.RUNNING)
    work = asyncio.create_task(_run(context, by, call))
    try:
        while not (await asyncio.wait([work], timeout=BEAT_SECONDS))[0]:
            if not (await in_database(row.update, heartbeat_at=timezone.now()) or work.done()):
                call.status, call.arguments = ToolCall.Status.STOPPED, call.arguments if call.server else {}
                return Result("The person stopped this call. It may have taken effect. Do not try it again.")
        return work.result()
    finally:
        work.cancel()
        call.heartbeat_at = None


async def _run(context: TurnContext, by: Writer, call: ToolCall) -> Result:
    """Runs a call that needs no approval or has it, and notes on it how that went."""
    try:
        tool = await in_tool_thread(_allowed_tool, context, call.tool)
        result = await tool.run(context, by, **call.arguments)
    except ValidationError as error:
        return _failed(call, explain(error))
    except (Http404, PermissionDenied) as error:
        return _failed(call, str(error))
    call.status, call.detail = ToolCall.Status.DONE, result.text if tool.keeps_result else ""
    if tool.writes:
        call.arguments = {}
        call.revision_id = result.revision.id if result.revision and result.revision.is_new else None
    call.sources = list(result.sources)
    return _quoted(call) if call.server else result


def _check(context: TurnContext, call: ToolCall, given: str, access: Access) -> bool:
    """Gives the call its arguments. Returns whether it must wait for the person."""
    tool = _allowed_tool(context, call.tool)
    read = arguments.for_server(given, tool.own_schema) if tool.own_schema else arguments.parsed(given, tool.schema)
    call.arguments = tool.check(context, read) if tool.check else read
    if not tool.needs_approval(context, call.arguments):
        return False
    if access is not Access.ALL:
        raise ValidationError(_("That tool is not available here."))
    call.server = tool.server
    return call.tool not in context.membership.allowed_tools or tool.asks_again(context, call.arguments)


def _allowed_tool(context: TurnContext, name: str) -> Tool:
    tool = TOOLS.get(name) or web_tools(context).get(name) or server_tools(context).get(name)
    if not (tool and tool.allowed(context)):
        raise ValidationError(_("That tool is not available here."))
    return tool


def _failed(call: ToolCall, reason: str) -> Result:
    """An outside call keeps its arguments, since they may have been sent."""
    call.status, call.detail = ToolCall.Status.FAILED, reason
    call.arguments = call.arguments if call.server else {}
    return _quoted(call) if call.server else Result(f"Error: {reason}")


def _quoted(call: ToolCall) -> Result:
    return Result(outside.LEAD, parts=outside.parts_of(call))


def _save(by: Writer, call: ToolCall) -> None:
    with writing_as(by):
        call.save()
        if call.revision_id:  # the person may have stepped to another branch while the reply ran
            writings_follow([call.message.source_id])
