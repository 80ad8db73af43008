"""Step 4: calling the model, and the tools that it asks for, until it has answered."""

import asyncio
from dataclasses import replace

from django.utils.translation import gettext as _

from chat.models import Caveat
from chat.prompt.build import json_tokens
from chat.tools.calls import Access
from chat.tools.rounds import round_run
from chat.tools.wording import name_of
from chat.turn.build import build, shrink
from chat.turn.live import TooLong
from chat.turn.save import row_of, save_sent_in_a_while
from chat.turn.state import Turn
from multimind.llm import client, priority, wire
from multimind.llm.errors import ContextOverflow, ModelError
from multimind.llm.events import Done
from multimind.text import count_tokens

MAX_TOOL_ROUNDS = 8
MAX_SHRINKS = 3


async def run(turn: Turn) -> None:
    share = priority.after_people if turn.request.in_background else priority.before_jobs
    saving_sent = asyncio.create_task(save_sent_in_a_while(turn))
    try:
        await share(turn.target, lambda: _converse(turn))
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
    """One call to the model. One that is cut short has still cost its prompt and its words so far."""
    live, before = turn.live, count_tokens(turn.live.text + turn.live.reasoning)
    options = {**turn.request.options, **({} if may_call else {"tool_choice": "none"})}
    turn.was_sent = True
    try:
        done = await live.write(client.stream(turn.target, turn.messages, tools=turn.tools or None, options=options))
    except (asyncio.CancelledError, ModelError, TooLong) as error:
        written = count_tokens(live.text + live.reasoning) - before
        if not isinstance(error, ContextOverflow) and (written or not isinstance(error, ModelError)):
            read = json_tokens(turn.tools) + sum(count_tokens(wire.text_of(message)) for message in turn.messages)
            turn.answers.append(Done([], {}, "", read, written))
        raise
    turn.answers.append(done)
    return done


async def _use_tools(turn: Turn, done: Done) -> bool:
    """Returns whether the reply can go on, which it cannot while a call waits for approval."""
    turn.live.activity = " · ".join(name_of(call.name) for call in done.tool_calls[:3]) + "…"
    turn.live.changed()
    room = turn.room - json_tokens(turn.materials.exchange)
    round = await round_run(await row_of(turn), done, access=turn.request.agent_tools, room=room)
    turn.found += round.found
    if not round.waits:
        turn.materials = replace(turn.materials, exchange=[*turn.materials.exchange, *round.messages])
        build(turn)
    return not round.waits
