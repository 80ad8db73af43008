"""The words of a turn that facts keep out of a prompt: those of a removed fact, a sensitive one or a replaced one."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import JSONField, QuerySet
from django.db.models.expressions import RawSQL

from memory.index.sentences import SENTENCE_END
from memory.models import Event
from multimind.llm.embedders import Span

# A column for a statement on `memory_event`, so that recall needs no statement more.
COLUMN = """(
    SELECT json_build_array(struck, ARRAY(
        SELECT json_build_array(lineage, quote, sensitive, NOT EXISTS(
            SELECT FROM memory_fact standing WHERE standing.lineage = fact.lineage
            AND (standing.replaced_by_id IS NULL OR standing.stands_in)
        ))
        FROM memory_fact fact WHERE turn_id = turn.source_id AND (sensitive OR replaced_by_id IS NOT NULL)
    ))
    FROM memory_factturn turn WHERE turn.source_id = memory_event.source_id
)"""

_CLAUSE_END = re.compile(rf"{SENTENCE_END.pattern}|[，；]|[,;]\s+|\s(?=(?:and|but)\s)")


@dataclass(frozen=True)
class Withheld:
    """Stretches of what the person said in one turn."""

    struck: list[Span] = field(default_factory=list)  # the person removed the fact that they gave
    sensitive: list[tuple[UUID, Span]] = field(default_factory=list)  # each with its fact's lineage
    outdated: list[Span] = field(default_factory=list)

    @classmethod
    def of(cls, event: Event) -> "Withheld":
        """For an event that was read `with_withheld`."""
        struck, facts = event.withheld or ((), ())  # type: ignore[attr-defined]
        withheld = cls([(start, end) for start, end in struck])
        for lineage, quote, sensitive, is_outdated in facts:
            if sensitive:
                withheld.sensitive.extend((UUID(lineage), span) for span in _around(quote, event.said, SENTENCE_END))
            if is_outdated:
                withheld.outdated.extend(clauses_of(quote, event.said))
        return withheld

    def private(self, called_for: Collection[UUID] = ()) -> list[Span]:
        """What may not be sent, with a message that bears on the sensitive facts of these lineages."""
        return [*self.struck, *(span for lineage, span in self.sensitive if lineage not in called_for)]


def with_withheld(events: QuerySet[Event]) -> QuerySet[Event]:
    return events.annotate(withheld=RawSQL(f"{COLUMN}::jsonb", (), JSONField()))


def clauses_of(quote: str, said: str) -> list[Span]:
    """The clauses that hold a quote, wherever it stands in what was said."""
    return _around(quote, said, _CLAUSE_END)


def _around(quote: str, said: str, ends: re.Pattern[str]) -> list[Span]:
    if not (found := list(re.finditer(r"\s+".join(map(re.escape, quote.split())), said)) if quote.strip() else []):
        return []
    edges = [0, *(end.end() for end in ends.finditer(said)), len(said)]
    return [
        (max(edge for edge in edges if edge <= each.start()), min(edge for edge in edges if edge >= each.end()))
        for each in found
    ]


def without(spans: Iterable[Sequence[int]], hidden: Iterable[Span]) -> list[list[int]]:
    """What is left of the spans."""
    left = [list(span) for span in spans]
    for first, last in hidden:
        pieces = (piece for start, end in left for piece in ([start, min(end, first)], [max(start, last), end]))
        left = [piece for piece in pieces if piece[0] < piece[1]]
    return left


def rest_of(said: str, hidden: Iterable[Span], gap: str) -> str:
    """The words, with the gap wherever some are hidden."""
    return gap.join(said[start:end] for start, end in without([(0, len(said))], hidden))
