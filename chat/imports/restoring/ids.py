"""What the ids in an export mean here.

An id names an existing row only if that row is the person's own. Any other row gets an id made from
the old one and the person's, so a file cannot aim at other people's rows, and a second import finds
what the first one made, or learns from the ledger that it was erased.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TypeVar
from uuid import UUID, uuid4

from django.db.models import Model, Q, QuerySet

from chat.imports.models import Addition
from chat.imports.readers.values import text
from chat.imports.records import LeftOut, SkipReason
from chat.imports.tally import Tally
from identities.agents.services import AGENT
from identities.models import Agent
from multimind.privacy.models import Source

M = TypeVar("M", bound=Model)


def parsed(value: Any) -> UUID:
    with suppress(ValueError):
        return UUID(text(value))
    raise LeftOut(SkipReason.BROKEN)


class ExportTally(Tally):
    """The tally of an export's row, which also finds the rows that its ids name."""

    def new_id(self, old: Any) -> UUID:
        return self.key("export", parsed(old))

    def free_ids(self, model: type[Model], old_ids: Iterable[Any]) -> dict[str, UUID]:
        """The new id for each of these, unless a row here still has it, such as a folder that was renamed."""
        old_of = {self.new_id(old): old for old in map(text, old_ids) if old}
        taken = set(model._default_manager.filter(pk__in=old_of).values_list("pk", flat=True))
        return {old: id for id, old in old_of.items() if id not in taken}

    def id_for(self, model: type[Model], old: Any) -> UUID:
        """The id for a copy of that row, by which the ledger will know it. Older exports give some rows no id."""
        return self.free_ids(model, [old]).get(text(old)) or uuid4()

    def find(self, own_rows: QuerySet[M], old: Any) -> M | None:
        """The row that this id names, or its imported copy."""
        return own_rows.filter(pk__in=[parsed(old), self.new_id(old)]).first()

    def found(self, own_rows: QuerySet, old_ids: Iterable[Any]) -> dict[UUID, UUID]:
        """Of these ids, the ones that are here, each with its id here."""
        old_of = {id: old for old in map(parsed, old_ids) for id in (old, self.new_id(str(old)))}
        return {old_of[id]: id for id in own_rows.filter(pk__in=old_of).values_list("pk", flat=True)}

    def was_erased(self, old: Any, *kinds: str) -> bool:
        """Whether the person has erased that row, or an imported copy of it."""
        if not (old and any(erased := [self.run.erased[kind] for kind in kinds])):
            return False
        return any(str(id) in ids for id in (parsed(old), self.new_id(old)) for ids in erased)

    def check_not_erased(self, old: Any, *kinds: str) -> None:
        """Leaves out what was erased. The report gets no name, which would be the erased words."""
        if self.was_erased(old, *kinds):
            raise LeftOut(SkipReason.ERASED)

    def sources_found(self, old_ids: Iterable[Any]) -> dict[UUID, UUID]:
        return self.found(Source.objects.filter(user=self.user), old_ids)

    def source_found(self, old: Any) -> UUID | None:
        """The id here of the turn that a row names, if it names one."""
        return self.sources_found([old]).get(parsed(old)) if old else None

    def find_agent(self, old: Any) -> Agent | None:
        user = self.user
        known = Q(pk=parsed(old)) & (Q(owner=user) | Q(agent_settings__user=user))
        made = Q(pk=self.new_id(old)) | Q(pk__in=Addition.objects.filter(key=self.new_id(old)).values("object_id"))
        return Agent.objects.filter(made, owner=user).first() or Agent.objects.filter(known).first()

    def agent_of(self, old: Any) -> Agent:
        if agent := self.find_agent(old):
            return agent
        self.check_not_erased(old, AGENT)
        raise LeftOut(SkipReason.BROKEN)
