"""Replies that this process is writing, how each ends, and the heartbeat that keeps their rows up to date."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable, Coroutine
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import Error, connection
from django.http import Http404
from django.utils.translation import gettext_lazy as _

from chat.models import Message
from chat.turn.joining import gap_between
from multimind.database.loop import DatabaseThreads, spawn
from multimind.errors import explain
from multimind.llm.errors import ModelError
from multimind.llm.events import Done, Event, Reasoning, Status, Text, WasReasoning, WasReply
from multimind.llm.priority import Busy

logger = logging.getLogger(__name__)

FLUSH_SECONDS = 0.5
MAX_CHARACTERS = 200_000  # of a reply, and again of its reasoning

# `bulk_update` takes over twenty times the processor time of this statement, twice a second.
# It passes over rows that an erasure holds, so that one person's erasure stalls nobody else's replies.
_FLUSH = """
    WITH free AS (SELECT id FROM chat_message WHERE id = ANY(%(ids)s) FOR NO KEY UPDATE SKIP LOCKED),
    flushed AS (
        UPDATE chat_message AS m SET content = new.content, reasoning = new.reasoning, heartbeat_at = now()
        FROM unnest(%(ids)s::uuid[], %(texts)s::text[], %(reasonings)s::text[]) AS new(id, content, reasoning)
        WHERE m.id = new.id AND m.id IN (SELECT id FROM free) AND m.status = 'streaming'
    )
    SELECT id FROM chat_message WHERE id = ANY(%(ids)s) AND NOT stop_requested
"""


@dataclass(frozen=True)
class Outcome:
    status: str
    error: ModelError | None = None
    gave_way: bool = False  # to a person who needed the local model


class TooLong(Exception):
    """The reply has reached its size cap, which only a server that ignores the length that we ask for can cause."""


@dataclass(eq=False)
class Live:
    """A reply so far. Only the background loop changes it. Listeners are called there, and must be quick."""

    id: UUID
    text: str = ""
    reasoning: str = ""
    activity: str = ""  # why there are no new words
    ended: bool = False  # and saved
    saved: Message | None = None  # its row as `transcript.shown` would read it, where that is known without reading
    has_row: bool = True
    broke_off_at: int | None = None  # the length of a text that ended in mid-sentence, and is being continued
    taken_back: tuple[int, ...] = ()  # the length that the text was cut back to, each time that it was
    stopping: asyncio.Event = field(default_factory=asyncio.Event)
    listeners: set[Callable[[], None]] = field(default_factory=set)

    async def write(self, events: AsyncGenerator[Event, None]) -> Done:
        """Adds what one call to the model says, a paragraph below what earlier calls said."""
        start, reasoning_start = len(self.text), len(self.reasoning)
        async with aclosing(events):
            async for event in events:
                match event:
                    case Text(text):
                        self.text += self._gap_before(text) + text if 0 < start == len(self.text) else text
                        self.activity = ""
                    case Reasoning(text):
                        self.reasoning += text
                    case WasReasoning():
                        self.reasoning += self.text[start:]
                        self.take_back(start)
                    case WasReply():
                        self.reasoning = self.reasoning[:reasoning_start]
                    case Status(text):
                        self.activity = text
                    case Done():
                        done = event
                        continue
                if max(len(self.text), len(self.reasoning)) > MAX_CHARACTERS:
                    self.text, self.reasoning = self.text[:MAX_CHARACTERS], self.reasoning[:MAX_CHARACTERS]
                    raise TooLong
                self.changed()
        return done

    def _gap_before(self, text: str) -> str:
        return gap_between(self.text, text) if len(self.text) == self.broke_off_at else "\n\n"

    def take_back(self, length: int) -> None:
        self.text, self.taken_back = self.text[:length], (*self.taken_back, length)

    def changed(self) -> None:
        for listener in tuple(self.listeners):
            listener()


running: dict[UUID, Live] = {}
_heartbeat: asyncio.Task | None = None
_in_own_thread = DatabaseThreads(1)  # behind slow work, healthy replies would seem dead


def start(live: Live, work: Coroutine[Any, Any, None]) -> None:
    """Runs a reply's work on the background loop. Until that ends, readers can find the reply, and its row beats."""

    async def run() -> None:
        _keep_beating()
        try:
            await work
        except Exception:
            logger.exception("A reply could not be saved")
        finally:
            if running.get(live.id) is live:
                del running[live.id]
            live.ended = True
            live.changed()

    running[live.id] = live
    spawn(run())


async def outcome_of(writing: Coroutine[Any, Any, None], *, until: asyncio.Event) -> Outcome:
    """Runs `writing` to its end, or until the event stops it. It raises nothing, since every reply must be saved."""
    work, stopping = asyncio.create_task(writing), asyncio.create_task(until.wait())
    await asyncio.wait([work, stopping], return_when=asyncio.FIRST_COMPLETED)
    work.cancel()
    stopping.cancel()
    try:
        await work
    except (asyncio.CancelledError, Http404):
        return Outcome(Message.Status.STOPPED)
    except Busy:
        return Outcome(Message.Status.STOPPED, gave_way=True)
    except ModelError as error:
        return Outcome(Message.Status.FAILED, error)
    except ValidationError as error:
        return Outcome(Message.Status.FAILED, ModelError(explain(error)))
    except Exception:
        logger.exception("A reply failed")
        return Outcome(Message.Status.FAILED, ModelError(_("Something went wrong on this site. Try again.")))
    return Outcome(Message.Status.COMPLETE)


def _keep_beating() -> None:
    """Starts the heartbeat, on the background loop. One statement flushes all of this process's replies."""
    global _heartbeat
    if _heartbeat is None or _heartbeat.done():
        _heartbeat = asyncio.create_task(_beat())


async def _beat() -> None:
    while running:
        await asyncio.sleep(FLUSH_SECONDS)
        if replies := [reply for reply in list(running.values()) if reply.has_row]:
            try:
                wanted = await _in_own_thread(_flush, replies)
            except Error:
                logger.warning("Running replies could not be saved; trying again")
                continue
            for reply in replies:
                if reply.id not in wanted:
                    reply.stopping.set()


def _flush(replies: list[Live]) -> set[UUID]:
    """Writes each reply's text to its row. Returns those that are neither erased nor asked to stop."""
    with connection.cursor() as cursor:
        cursor.execute(
            _FLUSH,
            {
                "ids": [reply.id for reply in replies],
                "texts": [reply.text for reply in replies],
                "reasonings": [reply.reasoning for reply in replies],
            },
        )
        return {id for (id,) in cursor.fetchall()}
