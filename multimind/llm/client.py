"""The one way to call a chat model."""

import asyncio
import json
import logging
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from django.utils.translation import gettext_lazy as _

from multimind import starter
from multimind.database import loop
from multimind.llm import transport, wire
from multimind.llm.amendments import Negotiation
from multimind.llm.capabilities import Capability
from multimind.llm.catalogue import list_models
from multimind.llm.errors import ContextOverflow, ModelError, Rejected, Unavailable
from multimind.llm.events import Done, Event, Status
from multimind.llm.reading import Reader
from multimind.llm.targets import Target, starter_target
from multimind.llm.thinking import ANY_CLOSE
from multimind.llm.wire import Message

logger = logging.getLogger(__name__)

STARTER_POLL_SECONDS = 0.25
MAX_JSON_STARTS = 200


@dataclass(frozen=True)
class Completion:
    text: str
    prompt_tokens: int
    completion_tokens: int
    cached_tokens: int = 0
    refused: tuple[Capability, ...] = ()


Counted = TypeVar("Counted", Done, Completion)


async def stream(
    target: Target, messages: list[Message], *, tools: list[dict] | None = None, options: dict[str, Any] | None = None
) -> AsyncGenerator[Event, None]:
    """Yields a reply as it is written, and lastly `Done`. Closing the generator hangs up on the provider.

    It must run on the background loop. Nothing is tried again once a word of the reply has been passed on.
    """
    if target.is_starter:
        async for status in _starting():
            yield status
        target = starter_target() or target
    if not target.model:
        target = replace(target, model=await _only_model(target))
    options = options or {}
    negotiation = Negotiation(wire.request_body(target, messages, tools, options))
    may_stop_thinking = not (options.get("max_tokens") or options.get("reasoning_effort"))
    done: Done | None = None
    while done is None or (may_stop_thinking and _only_thought(done) and negotiation.stop_thinking()):
        try:
            async with aclosing(_answer(target, negotiation)) as events:
                async for event in events:
                    if isinstance(event, Done):
                        done = replace(_also_counting(event, done) if done else event, refused=negotiation.given_up())
                    else:
                        yield event
        except Rejected:
            if done is None:  # otherwise the model cannot stop thinking, and its first answer stands
                raise
    if done.refused:
        logger.warning("%s at %s answered without: %s", target.model, target.provider, ", ".join(done.refused))
    yield done


async def _answer(target: Target, negotiation: Negotiation) -> AsyncGenerator[Event, None]:
    """One answer, after as many pauses and changes to the request as it takes to get a first word."""
    retries = 0
    while True:
        reader = Reader(target)
        try:
            async with aclosing(transport.receive(target, "/chat/completions", negotiation.body)) as answer:
                async for data in answer:
                    for piece in reader.feed(data):
                        yield piece
            for piece in reader.end():
                yield piece
            done = reader.done(negotiation.body["messages"])
        except Unavailable as error:
            if reader.has_spoken:
                raise
            await transport.pause_or_raise(error, retries)
            retries += 1
        except (Rejected, ContextOverflow) as error:
            if reader.has_spoken or not negotiation.meet(error):
                raise
        else:
            yield done
            return


def _only_thought(done: Done) -> bool:
    """Whether thinking used up all the room for the reply."""
    return done.finish_reason == "length" and not (done.tool_calls or wire.text_of(done.message).strip())


def _also_counting(result: Counted, earlier: Counted) -> Counted:
    return replace(
        result,
        prompt_tokens=result.prompt_tokens + earlier.prompt_tokens,
        completion_tokens=result.completion_tokens + earlier.completion_tokens,
        cached_tokens=result.cached_tokens + earlier.cached_tokens,
    )


async def _starting() -> AsyncGenerator[Status, None]:
    starter.request_start()
    shown = ""
    while not (state := starter.state()).ready:
        if state.error:
            raise ModelError(state.error)
        text = state.message if state.progress is None else f"{state.message} {state.progress:.0%}"
        if text != shown:
            yield Status(shown := text)
        await asyncio.sleep(STARTER_POLL_SECONDS)


async def _only_model(target: Target) -> str:
    listed = await list_models(target)
    if len(listed) != 1:
        raise ModelError(
            _("No model is chosen at %(provider)s. Set MULTIMIND_MODEL, or add a model in the admin console."),
            provider=target.provider,
        )
    return listed[0].name


def complete(target: Target, messages: list[Message], *, schema: dict | None = None) -> Completion:
    """A whole reply without its reasoning, for jobs. No provider is sure to follow `schema`: check the answer."""
    return loop.wait(complete_on_loop(target, messages, schema))


async def complete_on_loop(target: Target, messages: list[Message], schema: dict | None) -> Completion:
    response_format = None
    if schema is not None:
        messages, response_format = wire.asking_for_json(target, messages, schema)
    first = await whole_reply(target, messages, {"response_format": response_format})
    if first.text or response_format is None:
        return first
    # DeepSeek's JSON mode sometimes answers with blanks alone.
    second = await whole_reply(target, messages, {})
    return _also_counting(second, first)


async def whole_reply(target: Target, messages: list[Message], options: dict[str, Any]) -> Completion:
    (done,) = [event async for event in stream(target, messages, options=options) if isinstance(event, Done)]
    return Completion(
        wire.text_of(done.message).strip(), done.prompt_tokens, done.completion_tokens, done.cached_tokens, done.refused
    )


def read_json(text: str) -> Any:
    """The longest JSON object or array in a reply, be it fenced, after reasoning or among prose. None if none."""
    with suppress(ValueError, RecursionError):
        if isinstance(whole := json.loads(text, strict=False), dict | list):
            return whole
    text = ANY_CLOSE.split(text)[-1]
    decoder = json.JSONDecoder(strict=False)
    best, best_length, position = None, 0, 0
    for _attempt in range(MAX_JSON_STARTS):
        if not (opening := re.compile(r"[{\[]").search(text, position)):
            break
        start = opening.start()
        try:
            value, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # Skip what was read: the inner parts of a broken value are not the answer.
            position = max(error.pos, start + 1)
        except (ValueError, RecursionError):
            break
        else:
            if position - start > best_length:
                best, best_length = value, position - start
    return best
