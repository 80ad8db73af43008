"""All that a turn has read, before it is fitted into a prompt, and leaving out of that what is kept local."""

from collections.abc import Collection, Sequence, Set
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import Model

from chat.conversations.context import TurnContext
from chat.conversations.texts import Texts
from chat.library.models import Document
from chat.prompt.dialogue import Dialogue
from chat.prompt.facts import KnownFact, known_facts
from chat.prompt.history import Line
from memory.models import Insight
from multimind.versions.models import Author


@dataclass(frozen=True)
class Knowledge:
    dialogue: Dialogue
    texts: Texts
    facts: Sequence[KnownFact]
    insights: Sequence[Insight]
    documents: Sequence[Document]

    @classmethod
    def read(cls, context: TurnContext, dialogue: Dialogue, *, replaced_turns: Collection[UUID] = ()) -> "Knowledge":
        facts = known_facts(context, without=replaced_turns)
        has_insights = context.remembers and context.may_have("insights")
        insights = list(Insight.objects.standing(context.user, context.agent)) if has_insights else []
        documents = list(Document.objects.for_turn(context)) if context.may_have("documents") else []
        return cls(dialogue, context.texts, facts, insights, documents)

    @property
    def rows(self) -> list[Model]:
        """Those that can be kept local. Of the lines of texts, that is the agent's and those that the person marked."""
        lines = [*self.dialogue.history, self.dialogue.newest]
        return [
            *(line.row for line in self.dialogue.history if line.row),
            *(entry for line in lines if line.notice for entry in line.notice.rows),
            *filter(None, [self.dialogue.summary]),
            *(e for e in [*self.texts.entries, *self.texts.shared.entries] if e.author == Author.AGENT or e.kept_local),
            *(known.fact for known in self.facts),
            *self.insights,
            *self.documents,
            *self.texts.canvases,
        ]

    def without(self, ids: Set[UUID]) -> "Knowledge":
        def without_notice(line: Line) -> Line:
            return replace(line, notice=None) if line.notice and any(e.pk in ids for e in line.notice.rows) else line

        summary = self.dialogue.summary
        dialogue = replace(
            self.dialogue,
            history=[without_notice(line) for line in self.dialogue.history if not (line.row and line.row.pk in ids)],
            newest=without_notice(self.dialogue.newest),
            summary=None if summary and summary.pk in ids else summary,
        )
        return Knowledge(
            dialogue,
            self.texts.without(ids),
            [known for known in self.facts if known.fact.pk not in ids],
            [insight for insight in self.insights if insight.pk not in ids],
            [document for document in self.documents if document.pk not in ids],
        )
