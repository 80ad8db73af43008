"""One reply's state between its calls to the model, and its reads and writes. All of it is synchronous."""

from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from chat import digests, notices, tasks
from chat.models import Caveat, Message, Role, ToolCall
from chat.prompt import gather, parts, sent
from chat.prompt.build import SHRINK, Materials, Prompt, build, json_tokens
from chat.prompt.parts import Part
from chat.replies.live import Live
from chat.situation import Situation
from chat.tools import calls
from identities.budget import fitting, prompt_room
from multimind.errors import Conflict
from multimind.jobs import enqueue
from multimind.llm import usage
from multimind.llm.events import Done
from multimind.llm.targets import Target
from multimind.privacy.locks import writing

MAX_CALLS_AT_ONCE = 16
TOOLS_SHARE = 0.4  # a context so small that describing the tools would take more gets none
RESULTS_SHARE = 0.3


@dataclass
class Draft:
    situation: Situation
    reply: Message
    target: Target = field(init=False)
    materials: Materials = field(init=False)
    history: list[Message] = field(default_factory=list)
    tools: list[dict[str, Any]] = field(default_factory=list)
    exchange: list[dict[str, Any]] = field(default_factory=list)  # this reply's tool calls and their results
    room: int = 0
    prompt: Prompt | None = None  # the first one that the model took
    found: list[Part] = field(default_factory=list)  # memories that its searches added
    caveats: list[str] = field(default_factory=list)
    tokens: dict[str, int] = field(default_factory=lambda: {"prompt_tokens": 0, "completion_tokens": 0})

    def prepare(self, news: str) -> None:
        """`news` tells a reply that paused for an approval what came of it."""
        situation, conversation = self.situation, self.situation.conversation
        self.target = target = situation.target()
        messages = gather.recent_messages(situation, self.reply.position)
        if not messages or messages[-1].id != self.reply.parent_id:
            raise Conflict(_("The conversation changed before this reply could start. Try again."))
        *self.history, question = messages
        if self.history:
            question.versions = notices.stamp(situation)  # a regenerated reply is told of changes since
        *history, newest = gather.lines_of(situation, messages, target)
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

        trial = self._build()
        if any(part.kind == "history" for part in trial.left_out):
            self.materials = replace(self.materials, summary=digests.latest_summary(conversation, question.position))
            trial = self._build()
        self._recall(question, self._in_prompt(trial))

    def _recall(self, question: Message, seen: list[Message]) -> None:
        # A branch that was left a moment ago may still be in memory.
        messages = self.situation.conversation.messages
        abandoned = messages.filter(current=False).exclude(source__in=messages.filter(current=True).values("source"))
        skip = {message.source_id for message in [*seen, question]} | set(abandoned.values_list("source", flat=True))
        previous = next((m.content for m in reversed(self.history) if m.role == Role.USER), "")
        recalled = gather.with_recall(self.materials, self.situation, question.content, previous=previous, skip=skip)
        if recalled:
            self.materials = recalled
        else:
            self.caveats.append(Caveat.RECALL_FAILED)

    def _build(self) -> Prompt:
        return build(self.materials, self.room - json_tokens(self.exchange))

    def _in_prompt(self, prompt: Prompt) -> list[Message]:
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
        self.exchange.append(done.message)
        waiting = False
        for number, wanted in enumerate(done.tool_calls):
            answer = [Part("", "Error: too many calls at once.")]
            if number < MAX_CALLS_AT_ONCE:
                call, result = calls.call_make(self.reply, wanted.name, wanted.arguments)
                waiting |= call.status == ToolCall.Status.PENDING
                memories = fitting(result.memories, lambda part: part.tokens, self._results_room())
                answer = [self._within_results(Part("", result.text)), *memories]
                self.found += memories
            self.exchange.append({"role": "tool", "tool_call_id": wanted.id, "content": parts.content(answer)})
        return not waiting

    def _results_room(self) -> int:
        return max(100, int((self.room - json_tokens(self.exchange)) * RESULTS_SHARE))

    def _within_results(self, part: Part) -> Part:
        return part.within(self._results_room())

    def save(self, live: Live, status: str, error: str) -> None:
        """A reply that was erased meanwhile saves nothing."""
        user, conversation = self.situation.user, self.situation.conversation
        record = self._record()
        with writing(user.pk):
            if self.prompt:
                usage.record(user.pk, conversation.agent_id, self.target.provider, self.target.model, **self.tokens)
            if not Message.objects.filter(pk=self.reply.pk).update(
                content=live.text,
                reasoning=live.reasoning,
                status=status,
                error=error,
                caveats=self.caveats + (_shortfalls(self.prompt) if self.prompt else []),
                heartbeat_at=timezone.now(),
                sent=record,
                recalled=sent.recalled_ids(record),
            ):
                return
            if self.situation.remembers:
                tasks.queue_archiving(user.pk, conversation, [self.reply.source_id])
            if self.prompt and status == Message.Status.COMPLETE and not conversation.temporary:
                self._queue_digests(self.prompt)

    def _record(self) -> dict[str, Any]:
        if not self.prompt:
            return self.reply.sent
        record = sent.record(self.prompt, self.target, self.situation.user, self._in_prompt(self.prompt))
        record["parts"] += map(sent.reference, self.found)
        if self.tools:
            names = [tool["function"]["name"] for tool in self.tools]
            record["parts"].append({"kind": "tools", "tokens": json_tokens(self.tools), "names": names})
        # What went before a pause for approval was sent too.
        earlier = [ref for ref in self.reply.sent.get("parts", ()) if ref["kind"] == "memory"]
        record["parts"] += [ref for ref in earlier if UUID(ref["event"]) not in sent.recalled_ids(record)]
        return record

    def _queue_digests(self, prompt: Prompt) -> None:
        ids = {"user_id": self.situation.user.pk, "conversation_id": self.reply.conversation_id}
        if not self.history and len(self.materials.newest.part.text) > digests.TITLE_LENGTH:
            enqueue(tasks.write_title, **ids)
        kept, summary = self._in_prompt(prompt), self.materials.summary
        dropped = self.history[: len(self.history) - len(kept)]
        gap_ends = dropped[-1].position if dropped else -1 if self.materials.history_is_whole else kept[0].position - 1
        if gap_ends > (summary.through.position if summary else -1):
            # It reaches well into what still fits, so that it need not be written again on every turn.
            through = kept[len(kept) // 2] if kept else dropped[-1]
            name = f"summary:{self.reply.conversation_id}"
            enqueue(tasks.write_summary, lock=name, once=name, through_id=through.pk, **ids)


def _shortfalls(prompt: Prompt) -> list[str]:
    short = {part.kind for part in prompt.left_out} | {part.kind for part in prompt.sent if "cut" in part.ref}
    codes = {"profile": Caveat.PROFILE_TRIMMED, "file": Caveat.FILES_LEFT_OUT, "message": Caveat.MESSAGE_CUT}
    return [code for kind, code in codes.items() if kind in short]
