"""The steps of a turn: admit, gather, build, run, save.

The page, the API, OpenAI clients and heartbeats all come through `turn_start`, and differ only in their `TurnRequest`.
A new feature is a part of the prompt or a tool, and adds nothing here.
"""

from django.db import transaction
from django.utils import translation

from chat.turn import live
from chat.turn.admit import admit
from chat.turn.build import build, disclose
from chat.turn.gather import gather
from chat.turn.run import run
from chat.turn.save import save
from chat.turn.state import Turn, TurnRequest
from multimind.database.loop import in_database


def turn_start(request: TurnRequest) -> Turn:
    """Admits a turn, or raises the reason why not.

    The other steps begin once the caller's transaction commits. They run on the background loop, so that a reply
    outlives the request that began it.
    """
    turn = admit(request)
    transaction.on_commit(lambda: live.start(turn.live, _write_and_save(turn)))
    return turn


async def _write_and_save(turn: Turn) -> None:
    translation.activate(turn.language)
    turn.outcome = await live.outcome_of(_write(turn), until=turn.live.stopping)
    await save(turn)


async def _write(turn: Turn) -> None:
    await in_database(_prepare, turn)
    await run(turn)


def _prepare(turn: Turn) -> None:
    gather(turn)
    build(turn)
    disclose(turn)
