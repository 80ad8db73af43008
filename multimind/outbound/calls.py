"""Calls to chat models and embedders on a person's behalf."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine, Sequence
from contextlib import aclosing
from typing import Any, TypeVar
from uuid import UUID

from multimind.database import loop
from multimind.errors import Conflict, explain
from multimind.llm import client, embedders, priority, refusals, targets, wire
from multimind.llm.embedders import Embedder, EmbedderError
from multimind.llm.errors import ContextOverflow, ModelError
from multimind.llm.events import Done, Event, Reasoning, Text
from multimind.llm.servers import Server
from multimind.llm.targets import Target
from multimind.outbound import usage
from multimind.outbound.envelope import Envelope
from multimind.outbound.watching import unless_erased
from multimind.text import count_tokens

T = TypeVar("T")


def job_target(envelope: Envelope, model_id: UUID | None, preferred: Sequence[UUID | None] = ()) -> Target:
    """The model for a job: a local one if it holds anything that is kept local. Raises `ModelError` if none may."""
    usual = targets.choose(model_id, user=envelope.user, local_only=envelope.stays_local(), preferred=preferred)
    cheap = targets.for_background(usual, user=envelope.user)
    # Where the budget is spent, a model that is free to the site goes on with the jobs too.
    budget = usage.budget_of(envelope.user) if cheap.costs_site and not usual.costs_site else None
    return usual if budget and budget.is_spent else cheap


class ModelCall:
    """One call. Making it writes the record, or raises why it may not be made. It is sent on the background loop."""

    def __init__(self, envelope: Envelope, target: Target) -> None:
        self.envelope, self.target = envelope, target
        self.disclosure = envelope.disclose_to(target, target.model)
        self.mask = envelope.mask_for(target)
        self.was_sent = False
        self.done: Done | None = None  # estimated, if the call was cut short

    async def stream(
        self, messages: list[wire.Message], tools: list[dict] | None, options: dict[str, Any]
    ) -> AsyncGenerator[Event, None]:
        """Yields the answer as it is written. One that is cut short has still cost its prompt and its words so far."""
        self.was_sent, written = True, []
        messages = self.mask.hidden(messages) if self.mask else messages
        events = client.stream(self.target, messages, tools=tools, options=options)
        if self.mask and self.mask.placeholders.values:
            events = self.mask.restored(events)
        try:
            async with aclosing(events):
                async for event in events:
                    if isinstance(event, Done):
                        self.done = event
                    elif isinstance(event, Text | Reasoning):
                        written.append(event.text)
                    yield event
        except (asyncio.CancelledError, GeneratorExit, ModelError) as error:
            was_refused = isinstance(error, ContextOverflow) or (isinstance(error, ModelError) and not written)
            if not (self.done or was_refused):
                read = count_tokens(str(tools or "") + "".join(map(wire.text_of, messages)))
                self.done = Done([], {}, "", read, count_tokens("".join(written)))
            raise

    async def complete(self, messages: list[wire.Message], schema: dict | None = None) -> str:
        """A whole answer without its reasoning. No provider is sure to follow `schema`: check the answer."""
        self.was_sent = True
        done = await client.complete(self.target, self.mask.hidden(messages) if self.mask else messages, schema)
        self.done = self.mask.restored_answer(done, is_json=bool(schema)) if self.mask else done
        return self.done.text

    def count(self) -> None:
        """Counts what the call used, and notes for the administrator what its server refused."""
        if not self.was_sent:
            self.disclosure.delete()
        elif done := self.done:
            tokens = done.prompt_tokens, done.completion_tokens, done.cached_tokens
            usage.count(self.disclosure, *tokens, self.target.prices)
            refusals.record(self.target.provider, self.target.model, done.refused)


async def attended(envelope: Envelope, target: Target, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """Runs work that calls the model. It raises `Erased` as soon as something in the envelope is.

    At a local model, background work gives way to people and raises `priority.Busy`.
    """
    in_its_turn = priority.after_people if envelope.in_background else priority.before_jobs
    return await unless_erased(envelope, in_its_turn(target, work))


def ask(envelope: Envelope, target: Target, messages: list[wire.Message], *, schema: dict | None = None) -> str:
    """A whole answer, for code that is not on the background loop."""
    call = ModelCall(envelope, target)
    try:
        return loop.wait(attended(envelope, target, lambda: call.complete(messages, schema)))
    finally:
        call.count()


def embedder_of(envelope: Envelope) -> Embedder | None:
    """The site's embedder, unless that is an outside service and the envelope may not leave."""

    def disclose(server: Server, model: str, texts: list[str]) -> list[str]:
        try:
            envelope.disclose_to(server, model)
        except Conflict as refusal:
            raise EmbedderError(explain(refusal)) from None
        if not (mask := envelope.mask_for(server)):
            return texts
        mask.learn(texts)
        return list(map(mask.hide, texts))

    embedder = embedders.current(disclose)
    return embedder if embedder.is_local or not envelope.local_only else None
