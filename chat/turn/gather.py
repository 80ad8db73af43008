"""Step 2: choosing the model and its tools, and reading all that may go into the prompt."""

import logging
from collections.abc import Set
from dataclasses import replace
from uuid import UUID

from chat.models import Caveat
from chat.prompt import outside, parts
from chat.prompt.build import Prompt, json_tokens
from chat.prompt.canvases import with_canvases
from chat.prompt.facts import recall_facts
from chat.prompt.gather import Knowledge, materials_for, on_request
from chat.prompt.lore import with_lore
from chat.prompt.steady import steadied
from chat.tools import offering
from chat.tools.canvases import CANVASES
from chat.tools.documents import DOCUMENTS, TABLES
from chat.turn.build import fit
from chat.turn.passages import add_passages, has_tables, with_library
from chat.turn.state import Turn
from identities.budget import prompt_room
from memory.facts.lending import worth_lending
from memory.models.facts import local_turn_ids
from multimind.privacy.rows import kept_local

RESULTS_SHARE = 0.35

logger = logging.getLogger(__name__)


def gather(turn: Turn) -> None:
    request, context = turn.request, turn.request.context
    turn.target = target = context.target
    known = Knowledge.read(context, request.read_dialogue(), replaced_turns=request.not_recalled)
    local = set() if target.is_local else kept_local(known.rows, *local_turn_ids(context.user, context.agent))
    turn.withheld = {row for row in known.rows if row.pk in local}
    known = known.without(local) if turn.withheld else known
    turn.lines_left_out = known.texts.left_out

    loadable, is_searchable = on_request(context, known.texts.files), bool(known.documents or known.files)
    paths = [*(path for path, _revision in loadable), *([DOCUMENTS] if is_searchable else [])]
    paths += [TABLES] if has_tables(known) else []
    paths += [CANVASES] if known.texts.canvases else []
    tools = offering.offer(context, request.agent_tools, paths, known)
    turn.tools = [*tools, *request.client_tools]
    turn.room = prompt_room(target) - json_tokens(turn.tools)

    turn.materials = materials_for(context, known, loadable, tools=offering.names(tools))
    if request.results:
        turn.found = outside.fitted(request.results, int(turn.room * RESULTS_SHARE))
        told = {"role": "user", "content": parts.content([parts.Part("", outside.LEAD), *turn.found])}
        turn.materials = replace(turn.materials, exchange=[*turn.materials.exchange, told])
    turn.materials = with_library(with_lore(turn.materials, known.texts.files, turn.room), known, turn.room)
    turn.materials = with_canvases(turn.materials, known.texts.canvases, context.conversation, turn.room)
    turn.newest_summary = turn.materials.summary
    turn.materials, start = steadied(turn.materials, target, lambda materials: fit(turn, materials))
    if is_searchable:
        add_passages(turn, known, start)
    if turn.materials.recalls:
        _recall(turn, known, start, local)


def _recall(turn: Turn, known: Knowledge, start: Prompt, local: Set[UUID]) -> None:
    """Adds the turns and facts that the model does not see anyway. If that fails, the reply goes on and says so."""
    request, context = turn.request, turn.request.context
    skip = {line.row.source_id for line in start.history if line.row} | request.not_recalled
    try:
        if known.facts:
            waiting = turn.materials.recalled_facts
            more = recall_facts(context, known.facts, start.sent, turn.materials.newest.words)
            turn.materials = replace(turn.materials, recalled_facts=[*dict.fromkeys([*waiting, *more])])
        recalled = request.recall(context, turn.materials, skip)
        if withheld := {each.event for each in recalled if each.event.pk in local}:
            turn.withheld |= withheld
            recalled = [
                each for each in request.recall(context, turn.materials, skip | local) if each.event.pk not in local
            ]
        turn.materials = replace(turn.materials, recalled=recalled)
        if turn.reply and context.may_have("other_agents_facts"):
            turn.could_borrow = worth_lending(context.user, context.agent, turn.materials.newest.words)
    except Exception:
        logger.exception("Recall failed")
        turn.caveats.append(Caveat.RECALL_FAILED)
