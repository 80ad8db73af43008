"""Release 1.0's three kinds of turn, on today's one."""

from collections.abc import AsyncIterator, Collection, Sequence, Set
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any
from uuid import UUID

from chat.completions import answering
from chat.completions.request import CompletionRequest
from chat.completions.starting import completion_start
from chat.conversations.context import TurnContext
from chat.models import Attachment, Message, ToolCall
from chat.prompt import dialogue
from chat.prompt.build import Materials
from chat.prompt.documents import documents_for
from chat.prompt.gather import materials_for, on_request
from chat.tools import calls, offering
from chat.tools.registry import Result
from chat.turn import build, save
from chat.turn.admit import admit
from chat.turn.follow import stop, watch
from chat.turn.gather import gather as gather_step
from chat.turn.live import Live
from chat.turn.outcome import Outcome
from chat.turn.request import TurnRequest
from chat.turn.state import Turn
from chat.turn.steps import turn_start
from identities.models import Agent
from memory.recall import recall
from multimind.accounts.models import User
from multimind.database.loop import wait
from multimind.llm.errors import ModelError
from multimind.llm.events import Done


@dataclass
class Draft:
    situation: TurnContext
    reply: Message
    files: Sequence[Attachment] | None = None
    left_behind: Set[UUID] = frozenset()
    turn: Turn = field(init=False)

    def request(self, news: str) -> TurnRequest:
        read = partial(dialogue.sent_earlier, self.situation, self.reply, news)
        skip = {*self.left_behind, self.reply.source_id}
        return TurnRequest(situation=self.situation, read_dialogue=read, reply=self.reply, not_recalled=skip)

    def prepare(self, news: str) -> None:
        self.turn = admit(self.request(news))
        gather_step(self.turn)

    def messages(self) -> list[dict[str, Any]]:
        build.build(self.turn)
        return self.turn.messages

    def shrink(self) -> None:
        build.shrink(self.turn)

    def count(self, done: Done) -> None:
        self.turn.was_sent = True
        self.turn.answers.append(done)


def start_reply(draft: Draft, *, news: str = "") -> None:
    draft.turn = turn_start(draft.request(news))


def record_save(draft: Draft) -> None:
    Message.objects.filter(pk=draft.reply.pk).update(**save.sent_fields(draft.turn))


def reply_save(draft: Draft, live: Live, status: str, error: str) -> None:
    draft.turn.live, draft.turn.outcome = live, Outcome(status, ModelError(error) if error else None)
    save.save_now(draft.turn)


class Relay:
    def __init__(self, user: User, agent: Agent, asking: CompletionRequest) -> None:
        self.turn = completion_start(user, agent, asking)
        self.live = self.turn.live
        self.done: Done | None = None
        self.error: ModelError | None = None

    async def run(self) -> None:
        try:
            async for _progress in watch(self.live):
                pass
        finally:
            stop(self.live)
        self.error = self.turn.outcome.error
        self.done = self.turn.answers[-1] if self.turn.answers and not self.error else None


def completion(relay: Relay, done: Done) -> dict[str, Any]:
    return answering.whole(relay.turn)


def chunks(relay: Relay, running: Future, *, with_usage: bool) -> AsyncIterator[bytes]:
    return answering.streamed(relay.turn, with_usage=with_usage)


def gather(situation: TurnContext, *, with_tools: bool = False, **conversation_parts: Any) -> Materials:
    documents = documents_for(situation)
    loadable = on_request(situation, documents.files)
    tools = offering.names(offering.usable(situation, [path for path, _revision in loadable])) if with_tools else []
    bare = dialogue.Dialogue(newest=conversation_parts["newest"])
    return replace(materials_for(situation, documents, bare, loadable, tools=tools), **conversation_parts)


def with_recall(
    materials: Materials, situation: TurnContext, query: str, *, previous: str = "", skip: Collection[UUID] = ()
) -> Materials:
    found = recall(situation.user, situation.agent, query, previous=previous, skip=skip) if materials.recalls else ()
    return replace(materials, recalled=found)


def call_make(reply: Message, name: str, arguments: str) -> tuple[ToolCall, Result]:
    return wait(calls.make(reply, name, arguments))


def call_run(situation: TurnContext, call: ToolCall) -> Result:
    return wait(calls.carry_out(situation, call))
