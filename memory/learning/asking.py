"""A job's calls to the model on one person's behalf, within what that person allows.

No lock is held while the model thinks. So before each call, and again before saving, a job checks that what it holds
has not been erased meanwhile, and that the person still allows it.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from django.db.models import Model

from identities.agents.choices import agent_settings_of, hiding_of
from identities.models import Agent
from memory.models import EventIndex, FactReader
from memory.models.statements import Statement
from multimind.accounts.models import User
from multimind.errors import Conflict, OverLimit
from multimind.llm.errors import ModelError
from multimind.llm.json_answers import read_json
from multimind.llm.targets import Target
from multimind.outbound import calls
from multimind.outbound.calls import job_target
from multimind.outbound.envelope import Envelope
from multimind.outbound.models import Purpose
from multimind.privacy.rows import kept_local

NUMBER = {"type": "integer"}
TEXT = {"type": "string"}

INSTRUCTION_TOKENS = 900

Kind = TypeVar("Kind", bound=Model)
Learner = EventIndex | FactReader  # the row that says how a job stands for one person and agent


@dataclass(frozen=True)
class Question:
    instructions: str
    material: str
    schema: dict[str, Any]

    @property
    def messages(self) -> list[dict[str, Any]]:
        return [{"role": "system", "content": self.instructions}, {"role": "user", "content": self.material}]


@dataclass(frozen=True)
class Pair:
    """An old and a new statement, by their places, of which the new one repeats or else contradicts the old."""

    old: int
    new: int
    repeats: bool


def list_schema(name: str, **fields: dict[str, Any]) -> dict[str, Any]:
    """The JSON Schema of an object with one list, whose items have exactly these fields."""

    def exactly(**properties: dict[str, Any]) -> dict[str, Any]:
        return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}

    return exactly(**{name: {"type": "array", "items": exactly(**fields)}})


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def numbered(texts: Iterable[str]) -> str:
    return "\n".join(f"{number}. {quoted(text)}" for number, text in enumerate(texts, 1))


def items_of(answer: Any, name: str) -> list[Any] | None:
    """The answer's list of that name, if it has one."""
    items = answer.get(name) if isinstance(answer, dict) else None
    return items if isinstance(items, list) else None


class Stopped(Exception):
    """The job cannot go on. Without an `outcome` the person has stopped it, and there is nothing to report."""

    def __init__(self, outcome: str = "") -> None:
        self.outcome = outcome


def route(user: User, agent: Agent, purpose: Purpose, rows: Iterable[Model] = ()) -> tuple[Envelope, Target]:
    """An envelope for these rows, and the model for a job on them. Raises `ModelError` if none is allowed."""
    chosen = agent_settings_of(user, agent)
    envelope = Envelope(user, agent.pk, purpose, set(rows), chosen.local_only, hiding=hiding_of(chosen))
    return envelope, job_target(envelope, agent.model_id)


@dataclass(frozen=True)
class Asker:
    """Puts a job's questions about some turns to a model that may read them. Its methods raise `Stopped`."""

    learner: Learner
    envelope: Envelope
    target: Target

    @classmethod
    def about(cls, learner: Learner, turns: Iterable[Model]) -> "Asker":
        fresh = type(learner).objects.select_related("user", "agent").filter(pk=learner.pk).first()
        if not fresh or fresh.user.locked or not agent_settings_of(fresh.user, fresh.agent).remembers:
            raise Stopped
        purpose = Purpose.FACTS if isinstance(learner, FactReader) else Purpose.INSIGHTS
        try:
            return cls(learner, *route(fresh.user, fresh.agent, purpose, turns))
        except ModelError:
            raise Stopped(learner.Outcome.NO_MODEL) from None

    def room(self, most: int) -> int:
        """How many tokens of the person's words one question may hold."""
        return min(most, self.target.context_tokens - self.target.reply_tokens - INSTRUCTION_TOKENS)

    def may_see(self, rows: Iterable[Kind]) -> list[Kind]:
        rows = list(rows)
        local = set() if self.target.is_local else kept_local(rows)
        return [row for row in rows if row.pk not in local]

    def ask(self, question: Question) -> Any:
        """The JSON in the model's answer, or None if it holds none."""
        try:
            return read_json(calls.ask(self.envelope, self.target, question.messages, schema=question.schema))
        except ModelError:
            raise Stopped(self.learner.Outcome.UNANSWERED) from None
        except OverLimit:
            raise Stopped(self.learner.Outcome.OVER_QUOTA) from None
        except Conflict:  # a turn was erased, or kept local, meanwhile
            raise Stopped from None

    def compare(self, instructions: str, old: Sequence[Statement], new: list[str]) -> list[Pair]:
        """Asks which new statements repeat or contradict old ones. An answer that cannot be read finds no pairs.

        It takes only numbers back, so that nothing of an old statement can find its way into a new one.
        """
        self.envelope.rows.update(old)
        material = f"Old:\n{numbered(each.text for each in old)}\n\nNew:\n{numbered(new)}"
        schema = list_schema("pairs", old=NUMBER, new=NUMBER, relation=TEXT | {"enum": ["repeats", "contradicts"]})
        pairs = []
        for item in items_of(self.ask(Question(instructions, material, schema)), "pairs") or ():
            match item:
                case {"old": int(first), "new": int(second), "relation": "repeats" | "contradicts" as relation}:
                    if 1 <= first <= len(old) and 1 <= second <= len(new):
                        pairs.append(Pair(first - 1, second - 1, relation == "repeats"))
        return pairs


def lock_if_allowed(learner: Learner) -> bool:
    """Locks the row, inside `writing`. Returns False if it was erased, or memory switched off, meanwhile."""
    fresh = type(learner).objects.select_for_update(no_key=True).filter(pk=learner.pk).first()
    return fresh is not None and agent_settings_of(fresh.user, fresh.agent).remembers
