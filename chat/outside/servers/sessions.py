"""Calling a tool in a session that is kept open, so that a basket filled in one call is still full in the next.

Each belongs to one person's conversation, and lives in this process, on the background loop. It may hold what they sent
it, so it ends as soon as any of that is erased.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from chat.models import Conversation, ToolCall
from chat.outside.models import Connection
from chat.outside.servers.client import PROCESSES_PER_COMMAND, Session
from chat.outside.servers.listing import Listing, ServerTool
from multimind.database.loop import in_database
from multimind.errors import OutsideError, explain
from multimind.outbound.envelope import Envelope
from multimind.outbound.watching import unless_erased
from multimind.privacy.rows import Erased

IDLE_SECONDS = 30 * 60
MOST_PER_PERSON = 8
MOST = 200


class KeptSession:
    def __init__(self, envelope: Envelope, connection: Connection, conversation: Conversation) -> None:
        self.session, self.connection = Session(connection), connection
        self.held = replace(envelope, rows={connection, conversation})  # and all that its calls came from
        self.uses = self.running = 0
        self.stirred = asyncio.Event()
        self.is_wanted = True
        self.keeper = asyncio.create_task(self._keep((connection.pk, conversation.pk)))

    def end(self) -> None:
        self.is_wanted = False
        self.stirred.set()

    async def _keep(self, key: tuple[UUID, UUID]) -> None:
        try:
            with suppress(Erased, TimeoutError):
                await unless_erased(self.held, self._until_unwanted())
        finally:
            if _kept.get(key) is self:
                del _kept[key]
            await self.session.close()

    async def _until_unwanted(self) -> None:
        while self.is_wanted:
            self.stirred.clear()
            await asyncio.wait_for(self.stirred.wait(), None if self.running else IDLE_SECONDS)


_kept: dict[tuple[UUID, UUID], KeptSession] = {}  # by connection and conversation, the one used longest ago first


async def tool_call(envelope: Envelope, conversation: Conversation, tool: ServerTool, arguments: dict[str, Any]) -> str:
    """Sends the arguments, unless the tool is no longer the one that the person approved."""
    async with _using(envelope, tool.connection, conversation) as kept:
        is_new = kept.uses == 1
        try:
            listed = await kept.session.tools()
        except OutsideError:
            kept.end()
            if is_new:
                raise
        else:
            await in_database(_before_sending, envelope, tool, listed)
            was_lost = is_new and kept.session.has_state and await in_database(_was_used, conversation, tool)
            note = _lost_note(tool) if was_lost else ""
            try:
                return note + await kept.session.call(tool.name, arguments)
            except OutsideError as error:
                raise OutsideError(note + explain(error)) from None
    # The server has forgotten the session. Nothing was sent in it, so a new one can take the call.
    return await tool_call(envelope, conversation, tool, arguments)


@asynccontextmanager
async def _using(envelope: Envelope, connection: Connection, conversation: Conversation) -> AsyncIterator[KeptSession]:
    """The conversation's session with the connection's server, or a new one."""
    key = connection.pk, conversation.pk
    kept = _kept.pop(key, None)
    if kept and (kept.session.has_ended or _credential(kept.connection) != _credential(connection)):
        kept.end()
    if not (kept and kept.is_wanted):
        kept = KeptSession(envelope, connection, conversation)
    _kept[key] = kept
    kept.held.rows |= envelope.rows
    kept.uses, kept.running = kept.uses + 1, kept.running + 1
    kept.stirred.set()
    _make_room(connection)
    try:
        yield kept
    finally:
        kept.running -= 1
        kept.stirred.set()
        if not (kept.running or kept.session.has_state):
            kept.end()
        _make_room(connection)


async def end_all(connection: Connection | None = None) -> None:
    """Ends the sessions of one connection, or of all."""
    ending = [kept for kept in _kept.values() if connection in (None, kept.connection)]
    for kept in ending:
        kept.end()
    await asyncio.gather(*(kept.keeper for kept in ending))


def _credential(connection: Connection) -> tuple[str, bool]:
    return connection.sealed_token, connection.signed_in


def _make_room(connection: Connection) -> None:
    _trim(lambda other: other.user_id == connection.user_id, MOST_PER_PERSON)
    _trim(lambda other: True, MOST)
    if not connection.server.url:  # one process stays free for listing its tools
        _trim(lambda other: other.server_id == connection.server_id, PROCESSES_PER_COMMAND - 1)


def _trim(counts: Callable[[Connection], bool], most: int) -> None:
    counted = [kept for kept in _kept.values() if kept.is_wanted and counts(kept.connection)]
    for kept in [kept for kept in counted if not kept.running][: max(len(counted) - most, 0)]:
        kept.end()


def _was_used(conversation: Conversation, tool: ServerTool) -> bool:
    calls = ToolCall.objects.filter(message__conversation=conversation, server=tool.connection.server.name)
    return calls.filter(status=ToolCall.Status.DONE).exists()


def _lost_note(tool: ServerTool) -> str:
    note = _("[The earlier session with %(server)s has ended, so it may have forgotten what was done in it.]")
    return note % {"server": tool.connection.server.name} + "\n"


def _before_sending(envelope: Envelope, tool: ServerTool, listed: Listing) -> None:
    connection, server = tool.connection, tool.connection.server
    if listed != connection.tools or connection.problem:
        Connection.objects.filter(pk=connection.pk).update(tools=listed, problem="")
    if not any((now["name"], now["schema"]) == (tool.name, tool.schema) for now in listed):
        message = _("%(server)s has changed or removed this tool, so nothing was sent. Ask again to use its new tools.")
        raise OutsideError(message % {"server": server.name})
    envelope.disclose_to_tool_server(server.pk, server.name)
