"""Counting calls to models as someone's usage, and making a job's calls on their behalf."""

from collections.abc import Sequence
from uuid import UUID

from multimind.database import loop
from multimind.llm import client, priority, usage
from multimind.llm.events import Done
from multimind.llm.targets import Target
from multimind.llm.wire import Message


def ask(
    user_id: UUID,
    agent_id: UUID,
    target: Target,
    messages: list[Message],
    *,
    schema: dict | None = None,
    awaited: bool = False,
) -> str:
    """A whole answer, counted in the person's usage even if the call fails.

    Unless it is `awaited` by the person, it gives way to replies and may raise `priority.Busy`.
    """
    in_its_turn = priority.before_jobs if awaited else priority.after_people
    was_sent, answers = False, []

    async def call() -> client.Completion:
        nonlocal was_sent
        was_sent = True
        return await client.complete_on_loop(target, messages, schema)

    try:
        answers.append(loop.wait(in_its_turn(target, call)))
    finally:
        if was_sent:
            count(user_id, agent_id, target, answers)
    return answers[0].text


def count(user_id: UUID, agent_id: UUID, target: Target, answers: Sequence[Done | client.Completion]) -> None:
    """Records one request, with all that these answers used and had to do without."""
    usage.record(
        user_id,
        agent_id,
        target.provider,
        target.model,
        prompt_tokens=sum(answer.prompt_tokens for answer in answers),
        completion_tokens=sum(answer.completion_tokens for answer in answers),
        cached_tokens=sum(answer.cached_tokens for answer in answers),
        refused={capability for answer in answers for capability in answer.refused},
    )
