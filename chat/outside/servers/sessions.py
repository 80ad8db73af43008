"""The sessions that are kept open, so that a basket filled in one call is still full in the next.

Each belongs to one person's conversation, and lives in this process, on the background loop. It may hold what they sent
it, so it ends as soon as any of that is erased.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from uuid import UUID

from chat.models import Conversation
from chat.outside.models import Connection
from chat.outside.servers.client import PROCESSES_PER_COMMAND, Session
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


@asynccontextmanager
async def using(envelope: Envelope, connection: Connection, conversation: Conversation) -> AsyncIterator[KeptSession]:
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
