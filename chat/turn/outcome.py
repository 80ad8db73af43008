"""How a reply ended."""

import asyncio
import logging
from collections.abc import Coroutine
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.http import Http404
from django.utils.translation import gettext_lazy as _

from chat.models import Message
from multimind.errors import explain
from multimind.llm.errors import ModelError
from multimind.llm.priority import Busy

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    status: str
    error: ModelError | None = None
    gave_way: bool = False  # to a person who needed the local model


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
