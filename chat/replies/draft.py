"""One reply's state between its calls to the model: its prompt, and its tool calls so far."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from chat import digests, notices
from chat.models import Attachment, Caveat, Message, Role, ToolCall
from chat.prompt import gather, parts
from chat.prompt.build import SHRINK, Materials, Prompt, build, json_tokens
from chat.prompt.parts import Part
from chat.situation import Situation
from chat.tools import calls
from identities.budget import fitting, prompt_room
from multimind.errors import Conflict
from multimind.llm.events import Done
from multimind.llm.targets import Target

MAX_CALLS_AT_ONCE = 16
TOOLS_SHARE = 0.4  # a context so small that describing the tools would take more gets none
RESULTS_SHARE = 0.3


@dataclass
class Draft:
    situation: Situation
    reply: Message
    files: Sequence[Attachment] | None = None  # for a message just sent, which need not be read again: its files
    left_behind: Set[UUID] = frozenset()  # turns of a branch just left, which memory may hold for a moment longer
    target: Target = field(init=False)
    materials: Materials = field(init=False)
    history: list[Message] = field(default_factory=list)
    tools: list[dict[str, Any]] = field(default_factory=list)
    exchange: list[dict[str, Any]] = field(default_factory=list)  # this reply's tool calls and their results
    room: int = 0
    prompt: Prompt | None = None  # the first one that the model took
    found: list[Part] = field(default_factory=list)  # what its tools looked up
    caveats: list[str] = field(default_factory=list)
    tokens: dict[str, int] = field(default_factory=lambda: {"prompt_tokens": 0, "completion_tokens": 0})

    def prepare(self, news: str) -> None:
        """`news` tells a reply that paused for an approval what came of it."""
        situation = self.situation
        self.target = target = situation.target()
        messages, attached = self._conversation()
        *self.history, question = messages
        *history, newest = gather.lines_of(situation, messages, attached, target)
        self.materials = gather.gather(
            situation,
            with_tools=target.supports_tools,
            greeting=situation.agent.greeting,
            history=history,
            history_is_whole=len(messages) < gather.MAX_HISTORY,
            newest=newest,
        )

        self.room = prompt_room(target)
        tools = calls.offered(situation, [path for path, _revision in self.materials.on_request])
        if target.supports_tools and json_tokens(tools) <= self.room * TOOLS_SHARE:
            self.tools = tools
            self.room -= json_tokens(tools)
        if news:
            said = {"role": "assistant", "content": self.reply.content or "I need your approval for that."}
            self.exchange = [said, {"role": "user", "content": self._within_results(Part("", news)).text}]

        self._recall(question, self._fit_history(question) if self.history else [])

    def _conversation(self) -> tuple[list[Message], dict[UUID, list[Attachment]]]:
        """The branch up to the message that is being answered, and its attachments."""
        question = self.reply.parent
        if question and self.files is not None:
            earlier = gather.recent_messages(self.situation, question.position) if question.parent_id else []
            attached = gather.attachments_of(earlier) if earlier else {}
            return [*earlier, question], attached | {question.id: list(self.files)}
        messages = gather.recent_messages(self.situation, self.reply.position)
        if not messages or messages[-1] != question:
            raise Conflict(_("The conversation changed before this reply could start. Try again."))
        messages[-1].versions = notices.stamp(self.situation)  # so that the model is told of changes since
        return messages, gather.attachments_of(messages)

    def _fit_history(self, question: Message) -> list[Message]:
        """Returns the messages that fit, and adds the summary that stands in for any others."""
        trial = self._build()
        if any(part.kind == "history" for part in trial.left_out):
            summary = digests.latest_summary(self.situation.conversation, question.position)
            self.materials = replace(self.materials, summary=summary)
            trial = self._build()
        return self.history_in(trial)

    def _recall(self, question: Message, seen: list[Message]) -> None:
        skip = {*(message.source_id for message in seen), *self.left_behind}
        if self.files is None:  # a message just sent is not in memory yet, and nothing to skip saves a query
            skip.add(question.source_id)
        previous = next((m.content for m in reversed(self.history) if m.role == Role.USER), "")
        recalled = gather.with_recall(self.materials, self.situation, question.content, previous=previous, skip=skip)
        if recalled:
            self.materials = recalled
        else:
            self.caveats.append(Caveat.RECALL_FAILED)

    def _build(self) -> Prompt:
        return build(self.materials, self.room - json_tokens(self.exchange))

    def history_in(self, prompt: Prompt) -> list[Message]:
        return self.history[len(self.history) - len(prompt.history) :]

    def messages(self) -> list[dict[str, Any]]:
        """For the next call to the model."""
        prompt = self._build()
        self.prompt = self.prompt or prompt
        return prompt.messages + self.exchange

    def shrink(self) -> None:
        """After an overflow: the model's context is smaller than we were told, or our count was low."""
        self.room = int((self._build().tokens + json_tokens(self.exchange)) * SHRINK)
        if not self.exchange:
            self.prompt = None

    def count(self, done: Done) -> None:
        self.tokens["prompt_tokens"] += done.prompt_tokens
        self.tokens["completion_tokens"] += done.completion_tokens

    def run_tools(self, done: Done) -> bool:
        """Returns whether the reply can go on, which it cannot while a call waits for approval."""
        replayed = [self._shortened(call) for call in done.message["tool_calls"]]
        self.exchange.append(done.message | {"tool_calls": replayed})
        waiting = False
        for number, wanted in enumerate(done.tool_calls):
            answer = [Part("", "Error: too many calls at once.")]
            if number < MAX_CALLS_AT_ONCE:
                call, result = calls.call_make(self.reply, wanted.name, wanted.arguments)
                waiting |= call.status == ToolCall.Status.PENDING
                found = fitting(map(self._within_results, result.parts), lambda part: part.tokens, self._results_room())
                answer = [self._within_results(Part("", result.text)), *found]
                self.found += found
            self.exchange.append({"role": "tool", "tool_call_id": wanted.id, "content": parts.content(answer)})
        return not waiting

    def _shortened(self, call: dict[str, Any]) -> dict[str, Any]:
        """The model need not read again a whole file that it has just written."""
        if json_tokens(call) <= self._results_room():
            return call
        return call | {"function": call["function"] | {"arguments": '{"left_out": "for space"}'}}

    def _results_room(self) -> int:
        return max(100, int((self.room - json_tokens(self.exchange)) * RESULTS_SHARE))

    def _within_results(self, part: Part) -> Part:
        return part.within(self._results_room())
