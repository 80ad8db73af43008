"""A reply's steps, in order. They run on the background loop, so a reply outlives the request that began it."""

import asyncio
import logging
from contextlib import suppress

from django.core.exceptions import ValidationError
from django.db import InterfaceError, OperationalError
from django.http import Http404
from django.utils import translation
from django.utils.translation import gettext as _

from chat.models import Caveat, Message
from chat.prompt.build import MAX_SHRINKS
from chat.replies.draft import Draft
from chat.replies.live import Live, keep_beating, running
from chat.replies.saving import record_save, reply_save
from chat.tools.wording import name_of
from multimind.errors import explain
from multimind.llm import client
from multimind.llm.errors import ContextOverflow, ModelError
from multimind.llm.events import Done
from multimind.loop import in_database, spawn

logger = logging.getLogger(__name__)

MAX_TOOL_ROUNDS = 8
SAVE_ATTEMPTS = 30
A_WHILE_SECONDS = 5


def start_reply(draft: Draft, *, news: str = "") -> None:
    """Call it once the reply's row is committed."""
    reply, language = draft.reply, draft.situation.user.language or translation.get_language() or "en"
    live = running[reply.pk] = Live(reply.pk, reply.content, reply.reasoning)
    spawn(_run(live, draft, news, language))


async def _run(live: Live, draft: Draft, news: str, language: str) -> None:
    translation.activate(language)
    keep_beating()
    work, stopping = asyncio.create_task(_write(live, draft, news)), asyncio.create_task(live.stopping.wait())
    try:
        ended, _rest = await asyncio.wait(
            [work, stopping], timeout=A_WHILE_SECONDS, return_when=asyncio.FIRST_COMPLETED
        )
        if not ended:
            with suppress(OperationalError, InterfaceError):
                await in_database(record_save, draft)
            await asyncio.wait([work, stopping], return_when=asyncio.FIRST_COMPLETED)
        work.cancel()
        stopping.cancel()
        await _save(live, draft, *await _outcome(work))
    except Exception:
        logger.exception("A reply could not be saved")
    finally:
        if running.get(live.id) is live:
            del running[live.id]
        live.end()


async def _outcome(work: asyncio.Task) -> tuple[str, str]:
    try:
        await work
    except (asyncio.CancelledError, Http404):
        return Message.Status.STOPPED, ""
    except ModelError as error:
        return Message.Status.FAILED, str(error)
    except ValidationError as error:
        return Message.Status.FAILED, explain(error)
    except Exception:
        logger.exception("A reply failed")
        return Message.Status.FAILED, _("Something went wrong on this site. Try again.")
    return Message.Status.COMPLETE, ""


async def _write(live: Live, draft: Draft, news: str) -> None:
    await in_database(draft.prepare, news)
    for round in range(MAX_TOOL_ROUNDS + 1):
        done = await _ask_until_it_fits(live, draft, may_call=round < MAX_TOOL_ROUNDS)
        draft.count(done)
        if not done.tool_calls:
            break
        if round == MAX_TOOL_ROUNDS:
            draft.caveats.append(Caveat.TOO_MANY_STEPS)
            return
        live.activity = " · ".join(name_of(call.name) for call in done.tool_calls[:3]) + "…"
        live.changed()
        if not await in_database(draft.run_tools, done):
            return
    if done.finish_reason == "length":
        draft.caveats.append(Caveat.LENGTH)
    elif not (live.text.strip() or draft.exchange):
        raise ModelError(_("The model answered with nothing. Try again."))


async def _ask_until_it_fits(live: Live, draft: Draft, *, may_call: bool) -> Done:
    before = live.text
    for _attempt in range(MAX_SHRINKS):
        try:
            return await _ask(live, draft, may_call)
        except ContextOverflow:
            live.text = before
            draft.shrink()
    return await _ask(live, draft, may_call)


async def _ask(live: Live, draft: Draft, may_call: bool) -> Done:
    options = {"tool_choice": "none"} if draft.tools and not may_call else None
    return await live.write(client.stream(draft.target, draft.messages(), tools=draft.tools or None, options=options))


async def _save(live: Live, draft: Draft, status: str, error: str) -> None:
    """It waits out a restart of the database."""
    for _attempt in range(SAVE_ATTEMPTS):
        try:
            return await in_database(reply_save, draft, live, status, error)
        except (OperationalError, InterfaceError):
            await asyncio.sleep(2)
    await in_database(reply_save, draft, live, status, error)
