"""Calls that a job makes on someone's behalf."""

from uuid import UUID

from multimind import loop
from multimind.llm import client, priority, usage
from multimind.llm.targets import Target
from multimind.llm.wire import Message


def ask(user_id: UUID, agent_id: UUID, target: Target, messages: list[Message], *, schema: dict | None = None) -> str:
    """A whole answer, counted in the person's usage even if the call fails. It may raise `priority.Busy`."""
    was_sent, tokens = False, {}

    async def call() -> client.Completion:
        nonlocal was_sent
        was_sent = True
        return await client._complete(target, messages, schema)

    try:
        answer = loop.wait(priority.after_people(target, call))
        tokens = {"prompt_tokens": answer.prompt_tokens, "completion_tokens": answer.completion_tokens}
    finally:
        if was_sent:
            usage.record(user_id, agent_id, target.provider, target.model, **tokens)
    return answer.text
