"""Reading a reply as it grows: from memory where this process writes it, and otherwise from its row."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from uuid import UUID

from django.db import connection

from chat.models import Message, ToolCall
from chat.turn import stale
from chat.turn.live import Live, running
from multimind.database.loop import in_database, spawn

POLL_SECONDS = 0.25
QUIET_SECONDS = 15


@dataclass(frozen=True)
class Progress:
    text: str = ""
    reasoning: str = ""
    activity: str = ""
    taken_back: tuple[int, ...] = ()
    saved: Message | None = None


def follow(message_id: UUID) -> AsyncGenerator[Progress, None]:
    """Yields the reply so far on each change, and now and then without one. It ends once the reply is saved."""
    return watch(live) if (live := running.get(message_id)) else _from_row(message_id)


async def watch(live: Live) -> AsyncGenerator[Progress, None]:
    """Follows a reply that this process writes."""
    loop, changed = asyncio.get_running_loop(), asyncio.Event()
    woken = False  # `changed` is set only once the reader's thread has run, and many words can come before that

    def wake() -> None:
        nonlocal woken
        if not woken:
            woken = True
            with suppress(RuntimeError):  # the reader's loop has closed
                loop.call_soon_threadsafe(changed.set)

    live.listeners.add(wake)
    try:
        while True:
            changed.clear()
            woken = False
            ended = live.ended
            yield Progress(live.text, live.reasoning, live.activity, live.taken_back, live.saved)
            if ended:
                return
            quiet = loop.call_later(QUIET_SECONDS, changed.set)
            await changed.wait()
            quiet.cancel()
    finally:
        live.listeners.discard(wake)


async def _from_row(message_id: UUID) -> AsyncGenerator[Progress, None]:
    while row := await in_database(_read, message_id):
        yield Progress(row.content, row.reasoning)
        if row.status != Message.Status.STREAMING:
            return
        await asyncio.sleep(POLL_SECONDS)


def _read(message_id: UUID) -> Message | None:
    row = Message.objects.filter(pk=message_id).only("content", "reasoning", "status", "heartbeat_at").first()
    if row and row.status == Message.Status.STREAMING and stale.is_stale(row):
        stale.fail_stale_replies()
    return row


def wait_for(message: Message) -> Progress:
    """Blocks a view, without its database connection, until the reply is saved."""
    return wait_on(follow(message.pk)) if message.status == Message.Status.STREAMING else Progress()


def wait_on(
    progress: AsyncGenerator[Progress, None], *, until: Callable[[Progress], bool] = lambda now: False
) -> Progress:
    """Blocks, without the database connection, until the reply is saved or has come as far as `until` asks."""

    async def drain() -> Progress:
        now = Progress()
        async with aclosing(progress):
            async for now in progress:
                if until(now):
                    break
        return now

    connection.close()
    return spawn(drain()).result()


def stop(live: Live) -> None:
    """Stops a reply that this process writes, from any thread."""

    async def on_the_loop() -> None:
        live.stopping.set()

    spawn(on_the_loop())


def reply_stop(*, message: Message) -> None:
    """Ends a running reply, in whichever process it runs, and keeps its text."""
    Message.objects.filter(pk=message.pk, status=Message.Status.STREAMING).update(stop_requested=True)
    message.tool_calls.filter(status=ToolCall.Status.RUNNING).update(status=ToolCall.Status.STOPPED)
    if live := running.get(message.pk):
        stop(live)
    wait_for(message)
