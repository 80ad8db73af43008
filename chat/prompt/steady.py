"""Holding back what jobs have written since the last reply, while the prompt's start is otherwise unchanged.

A new summary, fact or insight would make the model server read the whole history again. So it waits until that happens
anyway: when old history is dropped, or the person changes or erases something. Until then a new fact comes with each
message, for as long as all of them fit there.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any
from uuid import UUID

from chat.models import ChatRole, Message, Summary
from chat.prompt.build import Materials, Prompt
from chat.prompt.facts import RECALLED, STANDING, KnownFact, held_facts, ids_in
from chat.prompt.history import Line
from memory.models import Insight
from multimind.llm.targets import Target


def steadied(fresh: Materials, target: Target, build: Callable[[Materials], Prompt]) -> tuple[Materials, Prompt]:
    """The materials to send, and the prompt that they make before anything is looked up."""
    if (fresh.facts or fresh.insights or fresh.summary) and (sent := _sent_last(fresh.history, target.provider)):
        refs = {ref["kind"]: ref for ref in [*sent["left_out"], *sent["parts"]]}
        held = replace(
            fresh,
            facts=held_facts(fresh.facts, refs.get("facts", {})),
            insights=_held_insights(
                fresh.insights, list(map(UUID, refs.get("insights", {}).get("insights", ()))), target
            ),
            summary=_held_summary(fresh.summary, refs.get("summary", {}).get("summary")),
        )
        held = replace(held, recalled_facts=_waiting(fresh, held, build))
        prompt = build(held)
        if prompt.start == sent.get("start") and len(ids_in(prompt.sent, RECALLED)) == len(held.recalled_facts):
            return held, prompt
    return fresh, build(fresh)


def _waiting(fresh: Materials, held: Materials, build: Callable[[Materials], Prompt]) -> list[KnownFact]:
    """The new facts that would stand in a fresh start."""
    if not (new := [each for each in fresh.facts if each not in held.facts and not each.fact.sensitive]):
        return []
    standing = ids_in(build(fresh).sent, STANDING)
    return [each for each in new if str(each.fact.pk) in standing]


def _sent_last(history: Sequence[Line], provider: str) -> dict[str, Any] | None:
    """What the last reply was sent, if that went to the same provider. Another has nothing in its cache."""
    reply = next((line.row for line in reversed(history) if line.role == ChatRole.ASSISTANT), None)
    return (
        Message.objects.filter(pk=reply.pk, sent__provider=provider).values_list("sent", flat=True).first()
        if reply
        else None
    )


def _held_insights(standing: Sequence[Insight], sent: list[UUID], target: Target) -> Sequence[Insight]:
    """The insights sent last time, less any that is erased or no longer holds. A pin or a correction never waits."""
    if any((insight.pinned or insight.corrected) and insight.pk not in sent for insight in standing):
        return standing
    rows = {insight.pk: insight for insight in standing}
    lineages = {insight.lineage for insight in standing}
    # A job that confirms an insight gives it a new row, and perhaps new words.
    earlier = Insight.objects.filter(lineage__in=lineages)
    rows |= (earlier if target.is_local else earlier.exclude(Insight.KEPT_LOCAL)).in_bulk(set(sent) - set(rows))
    return [rows[id] for id in sent if id in rows]


def _held_summary(newest: Summary | None, sent: str | None) -> Summary | None:
    """The summary sent last time. A first one never waits, since without it the thread is lost."""
    if not (newest and sent) or newest.pk == UUID(sent):
        return newest
    return Summary.objects.filter(pk=sent, through__current=True).first() or newest
