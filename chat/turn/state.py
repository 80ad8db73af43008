"""What a caller asks of a turn, and what its steps hand to each other."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db.models import Model

from chat.conversations.context import TurnContext
from chat.models import Message, Summary
from chat.prompt.build import Materials, Prompt
from chat.prompt.dialogue import Dialogue
from chat.prompt.gather import Recall, recall_relevant
from chat.prompt.parts import Part
from chat.tools.calls import Access
from chat.turn.live import Live, Outcome
from memory.models import Fact
from multimind.llm.events import Done
from multimind.llm.targets import Target
from multimind.outbound.calls import ModelCall
from multimind.outbound.envelope import Envelope
from multimind.outbound.models import Purpose


@dataclass(frozen=True, kw_only=True)
class TurnRequest:
    """What a caller asks of a turn. The defaults suit a person who is chatting on the site."""

    context: TurnContext
    read_dialogue: Callable[[], Dialogue]
    has_pictures: bool = False  # in messages that are not stored yet, or only just

    # Where the reply goes: into a row that exists already, or into one that `add_reply` makes, with the given id,
    # once the agent uses a tool or has an answer that `is_worth_keeping`. With neither, nothing is stored.
    reply: Message | None = None
    add_reply: Callable[[UUID], Message] | None = None
    runs_on: bool = False  # the row's text broke off, so the new words join it without a new paragraph
    is_worth_keeping: Callable[[str], bool] = bool
    writes_digests: bool = True  # a title, and a summary of the history that no longer fits

    recall: Recall = recall_relevant
    not_recalled: Set[UUID] = frozenset()  # turns that this one replaces, which memory may still hold

    agent_tools: Access = Access.ALL
    results: Sequence[Part] = ()  # of the outside calls that a paused reply has made
    client_tools: Sequence[dict[str, Any]] = ()  # a call to one ends the turn, and is the client's to carry out
    options: Mapping[str, Any] = field(default_factory=dict)  # passed on to the model

    for_program: bool = False  # it sees no caveats and cannot take text back, so it gets an error instead
    purpose: Purpose = Purpose.REPLY


@dataclass
class Turn:
    # From admit
    request: TurnRequest
    live: Live
    envelope: Envelope
    language: str
    reply: Message | None  # its row, once it has one
    erasures: int  # how many the person had made, for a turn that has no row to be erased

    # From gather
    target: Target = field(init=False)
    materials: Materials = field(init=False)
    room: int = 0  # the tokens that the messages may take
    tools: list[dict[str, Any]] = field(default_factory=list)
    newest_summary: Summary | None = None
    caveats: list[str] = field(default_factory=list)
    withheld: set[Model] = field(default_factory=set)  # because it is kept local
    could_borrow: list[Fact] = field(default_factory=list)  # for the person's eyes, and never for the prompt
    lines_left_out: Set[UUID] = frozenset()  # of the texts that are sent

    # From build
    messages: list[dict[str, Any]] = field(default_factory=list)  # for the next call to the model
    prompt: Prompt | None = None  # the one that the model first answered

    # From run
    calls: list[ModelCall] = field(default_factory=list)
    found: list[Part] = field(default_factory=list)  # what the agent's tools looked up
    client_calls: list[dict[str, Any]] = field(default_factory=list)
    outcome: Outcome = field(init=False)

    @property
    def answers(self) -> list[Done]:
        return [call.done for call in self.calls if call.done]
