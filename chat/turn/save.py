"""Step 5: saving the reply, counting its usage, and queueing the jobs that follow from it."""

import asyncio
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Q
from django.http import Http404
from django.utils import timezone, translation

from chat.conversations import archiving, digests
from chat.conversations.citations import CITED
from chat.conversations.context import TurnContext
from chat.models import Caveat, ChatRole, Message
from chat.prompt.build import Prompt, json_tokens
from chat.prompt.dialogue import HISTORY_STEP
from chat.prompt.parts import SEARCHED, WORDING, Part
from chat.tools import offering
from chat.turn.live import Outcome
from chat.turn.state import Turn
from identities.models import Agent
from memory.facts.lending import offers_make
from multimind.database.locks import writing
from multimind.database.loop import in_database
from multimind.errors import explain
from multimind.llm.errors import ModelError
from multimind.privacy.models import Erasure, Level
from multimind.privacy.rows import Erased, all_stand

SAVE_ATTEMPTS = 30
A_WHILE_SECONDS = 5
MAX_HIDDEN_SHOWN = 50  # under a message

_SHORTFALLS = {"profile": Caveat.PROFILE_TRIMMED, "file": Caveat.FILES_LEFT_OUT, "message": Caveat.MESSAGE_CUT}


async def save(turn: Turn) -> None:
    """Saves the turn, retrying while the database restarts. Of one that was erased meanwhile, only usage is kept."""
    for _attempt in range(SAVE_ATTEMPTS):
        try:
            return await in_database(save_now, turn)
        except (OperationalError, InterfaceError):
            await asyncio.sleep(2)
    await in_database(save_now, turn)


async def save_sent_in_a_while(turn: Turn) -> None:
    """Saves what was sent for a slow reply, so that it can be seen meanwhile, and after a crash."""
    await asyncio.sleep(A_WHILE_SECONDS)

    def save_sent() -> None:
        with writing(turn.request.context.user.pk):
            Message.objects.filter(pk=turn.live.id, status=Message.Status.STREAMING).update(**_sent_fields(turn))

    with suppress(OperationalError, InterfaceError):
        await in_database(save_sent)


async def row_of(turn: Turn) -> Message:
    """The reply's row, added now if it has none: what a tool does must belong to a stored turn."""

    def add() -> Message:
        with writing(turn.request.context.user.pk):
            return _add_reply(turn)

    if not turn.reply:
        turn.reply = await in_database(add)
        turn.live.has_row = True
    return turn.reply


def erasures_by(context: TurnContext) -> int:
    """How many erasures the person has made that could bear on a turn with this agent."""
    elsewhere = Q(level=Level.AGENT) & ~Q(agent_id=context.agent.pk)
    return Erasure.objects.filter(person_id=context.user.pk).exclude(elsewhere).count()


def save_now(turn: Turn) -> None:
    context, reply = turn.request.context, turn.reply
    with writing(context.user.pk):
        if not all_stand(turn.envelope.rows):
            _drop_text(turn)
        if not reply and _is_answered(turn) and turn.request.is_worth_keeping(turn.live.text):
            with suppress(Http404), transaction.atomic():
                reply = _add_reply(turn)
        if reply and _fill_in(turn, reply):
            _queue_jobs(turn, reply)
            if turn.could_borrow:
                offers_make(agent=context.agent, facts=turn.could_borrow, reply_id=reply.pk)
        else:
            reply = None
        for call in turn.calls:
            call.count()
    if reply and _is_plain(turn, reply) and "has_offers" not in reply.sent:
        reply.files, reply.calls = [], []
        turn.live.saved = reply


def _drop_text(turn: Turn) -> None:
    """Takes back what the model wrote, which may repeat what has been erased since it was sent."""
    turn.live.take_back(len(turn.reply.content) if turn.reply else 0)
    turn.live.reasoning, turn.client_calls = turn.reply.reasoning if turn.reply else "", []
    turn.outcome = Outcome(Message.Status.FAILED, ModelError(explain(Erased())))


def _is_plain(turn: Turn, reply: Message) -> bool:
    """Whether a saved reply has neither tool calls nor citations, which are kept in other rows."""
    has_calls = any(done.tool_calls for done in turn.answers) or (turn.prompt and turn.materials.exchange)
    return bool(turn.prompt) and not has_calls and not any(CITED in ref for ref in reply.sent["parts"])


def _is_answered(turn: Turn) -> bool:
    return turn.outcome.status == Message.Status.COMPLETE and not turn.client_calls


def _add_reply(turn: Turn) -> Message:
    """Stores a turn that began without rows, unless the person has erased anything since: no erasure could see it."""
    request, context = turn.request, turn.request.context
    agent_stands = Agent.objects.usable_by(context.user).filter(pk=context.agent.pk)
    if not (request.add_reply and erasures_by(context) == turn.erasures and agent_stands.exists()):
        raise Http404
    return request.add_reply(turn.live.id)


def _fill_in(turn: Turn, reply: Message) -> bool:
    """Returns whether the row is still there."""
    short = turn.prompt.shortfalls if turn.prompt else set()
    refused = sorted({capability.value for done in turn.answers for capability in done.refused})
    caveats = turn.caveats + refused + [caveat for kind, caveat in _SHORTFALLS.items() if kind in short]
    fields = dict(
        content=turn.live.text,
        reasoning=turn.live.reasoning,
        status=turn.outcome.status,
        error=str(turn.outcome.error or ""),
        caveats=[*dict.fromkeys(caveats), *([Caveat.KEPT_LOCAL] if turn.withheld else [])],
        heartbeat_at=timezone.now(),
        **_sent_fields(turn),
    )
    vars(reply).update(fields)
    return bool(Message.objects.filter(pk=reply.pk).update(**fields))


def _sent_fields(turn: Turn) -> dict[str, Any]:
    """The reply's fields that say what was sent, as references from which `chat.prompt.sent` words it again."""
    if not turn.prompt:
        return {}
    target = turn.target
    record = {
        "provider": target.provider,
        "model": target.model,
        "is_local": target.is_local,
        "is_starter": target.is_starter,
        "context_tokens": target.context_tokens,
        "language": translation.get_language(),
        "zone": turn.request.context.user.timezone,
        "start": turn.prompt.start,
        "wording": WORDING,
        "parts": (refs := _references(turn, turn.prompt)),
        "left_out": [_reference(part) for part in turn.prompt.left_out if part.kind],
        **_stand_ins(turn),
    }
    if without := turn.lines_left_out | {row.pk for row in turn.withheld if isinstance(row, Message)}:
        record["without"] = sorted(map(str, without))
    if turn.withheld:  # a turn counts once, with its messages and its memory
        record["kept_local"] = len({getattr(row, "source_id", row.pk) for row in turn.withheld})
    if turn.could_borrow or (turn.reply and "has_offers" in turn.reply.sent):
        record["has_offers"] = True
    recalled = dict.fromkeys(UUID(ref["event"]) for ref in refs if ref["kind"] == "memory")
    return {"sent": record, "recalled": list(recalled), "model_name": target.name}


def _references(turn: Turn, prompt: Prompt) -> list[dict[str, Any]]:
    """The prompt's parts, then what tools looked up, then the names of the tools."""
    first = prompt.history[0].row if prompt.history else None
    span = {
        "tokens": sum(line.part.tokens for line in prompt.history),
        "count": len(prompt.history),
        "since": first.position if first else None,
        "cut": max((line.part.ref.get("cut", 0) for line in prompt.history), default=0),
        SEARCHED: [id for line in prompt.history for id in line.part.ref.get(SEARCHED, ())],
    }
    refs = [_reference(part) | (span if part.kind == "history" else {}) for part in prompt.sent if part.kind]
    refs += map(_reference, turn.found)
    # What was recalled or cited before a pause for approval was sent too.
    earlier = turn.reply.sent.get("parts", ()) if turn.reply else ()
    recalled = {ref["event"] for ref in refs if ref["kind"] == "memory"}
    refs += [ref for ref in earlier if ref["kind"] == "memory" and ref["event"] not in recalled]
    refs += [ref for ref in earlier if CITED in ref and ref not in refs]
    if turn.tools and not turn.request.client_tools:
        refs.append({"kind": "tools", "tokens": json_tokens(turn.tools), "names": offering.names(turn.tools)})
    return refs


def _reference(part: Part) -> dict[str, Any]:
    return {"kind": part.kind, "tokens": part.tokens, **part.ref}


def _stand_ins(turn: Turn) -> dict[str, Any]:
    """The codes that the turn's requests held, and where the values stand in the message that it answers."""
    masks, question = [call.mask for call in turn.calls if call.mask], turn.materials.newest.row
    if not (codes := {code for mask in masks for code in mask.placeholders.values}):
        return {}
    text = question.content if question and question.role == ChatRole.USER else ""
    places = {text[start:end].casefold(): [start, end] for start, end, _kind in masks[0].places(text)}
    return {"stand_ins": sorted(codes), "hidden": list(places.values())[:MAX_HIDDEN_SHOWN]}


def _queue_jobs(turn: Turn, reply: Message) -> None:
    conversation = turn.request.context.conversation
    if not reply.off_record:
        archiving.queue_archiving(reply.user_id, conversation, [reply.source_id])
    if turn.prompt and _is_answered(turn) and turn.request.writes_digests and not conversation.temporary:
        if not turn.materials.history and len(turn.materials.newest.part.text) > digests.TITLE_LENGTH:
            digests.queue_title(reply.user_id, conversation)
        if through := _next_summary_end(turn, turn.prompt):
            digests.queue_summary(reply.user_id, conversation, through.pk)


def _next_summary_end(turn: Turn, prompt: Prompt) -> Message | None:
    """The last message that has left the history or soon will, unless a summary reaches that far already."""
    history, summary = turn.materials.history, turn.newest_summary
    leaving = history[: max(prompt.dropped_soon, 0 if turn.materials.history_is_whole else HISTORY_STEP)]
    last = leaving[-1].row if leaving else None
    return last if last and not (summary and summary.through.position >= last.position) else None
