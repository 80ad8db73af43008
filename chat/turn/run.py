"""Step 4: calling the model, and the tools that it asks for, until it has answered."""

import asyncio
from dataclasses import replace

from django.utils.translation import gettext as _

from chat.models import Caveat
from chat.prompt.build import json_tokens
from chat.tools.calls import Access, Round
from chat.tools.wording import name_of
from chat.turn.build import build, disclose, shrink
from chat.turn.live import TooLong
from chat.turn.save import row_of, save_sent_in_a_while
from chat.turn.state import Turn
from multimind.database.loop import in_database
from multimind.llm.errors import ContextOverflow, ModelError
from multimind.llm.events import Done
from multimind.outbound.calls import attended

MAX_TOOL_ROUNDS = 8
MAX_SHRINKS = 3


async def run(turn: Turn) -> None:
    saving_sent = asyncio.create_task(save_sent_in_a_while(turn))
    try:
        await attended(turn.envelope, turn.target, lambda: _converse(turn))
    except TooLong:
        turn.caveats.append(Caveat.LENGTH)
    finally:
        saving_sent.cancel()


async def _converse(turn: Turn) -> None:
    request = turn.request
    for round in range(MAX_TOOL_ROUNDS + 1):
        done = await _ask_until_it_fits(turn, may_call=round < MAX_TOOL_ROUNDS)
        if not done.tool_calls:
            break
        if request.agent_tools is Access.NONE:
            turn.client_calls = done.message["tool_calls"]
            return
        if round == MAX_TOOL_ROUNDS:
            turn.caveats.append(Caveat.TOO_MANY_STEPS)
            return
        if not await _use_tools(turn, done):
            return
    if done.finish_reason == "length":
        turn.caveats.append(Caveat.LENGTH)
    elif not (turn.live.text.strip() or turn.materials.exchange or request.for_program):
        raise ModelError(_("The model answered with nothing. Try again."))


async def _ask_until_it_fits(turn: Turn, *, may_call: bool) -> Done:
    written = len(turn.live.text)
    for _attempt in range(MAX_SHRINKS):
        try:
            return await _ask(turn, may_call)
        except ContextOverflow:
            if turn.request.for_program and turn.live.text[written:]:
                raise
            turn.live.take_back(written)
            shrink(turn)
    return await _ask(turn, may_call)


async def _ask(turn: Turn, may_call: bool) -> Done:
    if turn.calls[-1].was_sent:
        await in_database(disclose, turn)
    options = {**turn.request.options, **({} if may_call else {"tool_choice": "none"})}
    return await turn.live.write(turn.calls[-1].stream(turn.messages, turn.tools or None, options))


async def _use_tools(turn: Turn, done: Done) -> bool:
    """Returns whether the reply can go on, which it cannot while a call waits for approval."""
    turn.live.activity = " · ".join(name_of(call.name) for call in done.tool_calls[:3]) + "…"
    turn.live.changed()
    room = turn.room - json_tokens(turn.materials.exchange)
    round = Round(await row_of(turn), turn.request.agent_tools, set(turn.envelope.rows), room)
    await round.run(done, is_local=turn.target.is_local)
    turn.withheld |= round.withheld
    turn.found += round.found
    if not round.waits:
        turn.materials = replace(turn.materials, exchange=[*turn.materials.exchange, *round.messages])
        build(turn)
    return not round.waits
