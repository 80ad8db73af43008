"""Tries what a model can do, for the console's Test."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from multimind.llm import amendments, client, failures, wire
from multimind.llm.errors import ModelError
from multimind.llm.events import Done, Feature
from multimind.llm.json_answers import read_json
from multimind.llm.targets import Target

REPLY_TOKENS = 1024  # with room for some thinking
ONE_WORD = {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]}
TOOL = {"type": "function", "function": {"name": "save_word", "description": "Saves a word.", "parameters": ONE_WORD}}

Ask = Callable[[list[wire.Message], dict], Awaitable[str]]  # given the messages and a schema
FactTrial = Callable[[Ask], Awaitable[bool]]
_fact_trials: list[FactTrial] = []


def tries_facts(trial: FactTrial) -> FactTrial:
    """Registers the trial of reading facts, which a higher app holds."""
    _fact_trials.append(trial)
    return trial


@dataclass
class Trial:
    """What a model did when asked for a word, a tool call, JSON and facts. None stands for an unfinished step."""

    seconds: float | None = None
    calls_tools: bool | None = None
    writes_json: bool | None = None
    reads_facts: bool | None = None
    refused: set[Feature] = field(default_factory=set)

    async def run(self, target: Target, patience: float) -> None:
        """Raises `ModelError` only if the model does not answer at all."""
        amendments.forget_lessons()  # an administrator tests a server after changing it
        target = replace(target, supports_tools=True, reply_tokens=min(target.reply_tokens, REPLY_TOKENS))
        try:
            async with asyncio.timeout(patience):
                await self._word(target)
                self.calls_tools = await self._tool_call(target)
                self.writes_json = await self._json(target)
                self.reads_facts = await self._facts(target)
        except TimeoutError:
            if self.seconds is None:
                raise ModelError(failures.SILENT, provider=target.provider) from None

    async def _word(self, target: Target) -> None:
        started = time.monotonic()
        answer = await client.whole_reply(target, _asking("Answer with the one word OK."), {"max_tokens": 64})
        self.seconds = time.monotonic() - started
        self.refused.update(answer.refused)

    async def _tool_call(self, target: Target) -> bool:
        events = client.stream(target, _asking("Call save_word with the word tea."), tools=[TOOL])
        try:
            (done,) = [event async for event in events if isinstance(event, Done)]
        except ModelError:
            return False
        self.refused.update(done.refused)
        return any(call.name == "save_word" and _has_word(call.arguments) for call in done.tool_calls)

    async def _json(self, target: Target) -> bool:
        messages, response_format = wire.asking_for_json(target, _asking("The word is tea."), ONE_WORD)
        try:
            answer = await client.whole_reply(target, messages, {"response_format": response_format})
        except ModelError:
            return False
        self.refused.update(answer.refused)
        return _has_word(answer.text)

    async def _facts(self, target: Target) -> bool | None:
        async def ask(messages: list[wire.Message], schema: dict) -> str:
            return (await client.complete(target, messages, schema)).text

        try:
            return all([await trial(ask) for trial in _fact_trials])
        except ModelError:  # a server's trouble says nothing of its model
            return None


def _asking(question: str) -> list[wire.Message]:
    return [{"role": "user", "content": question}]


def _has_word(text: str) -> bool:
    return isinstance(answer := read_json(text), dict) and "word" in answer
