"""Calls that a job makes on someone's behalf."""

from uuid import UUID

from multimind.llm import client, usage
from multimind.llm.targets import Target
from multimind.llm.wire import Message


def ask(user_id: UUID, agent_id: UUID, target: Target, messages: list[Message], *, schema: dict | None = None) -> str:
    """A whole answer, counted in the person's usage even if the call fails."""
    tokens = {}
    try:
        answer = client.complete(target, messages, schema=schema)
        tokens = {"prompt_tokens": answer.prompt_tokens, "completion_tokens": answer.completion_tokens}
    finally:
        usage.record(user_id, agent_id, target.provider, target.model, **tokens)
    return answer.text
