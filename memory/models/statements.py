"""What facts and insights have in common."""

from collections.abc import Iterable
from typing import Any, ClassVar, Self, TypeVar
from uuid import UUID, uuid4

from django.conf import settings
from django.db import models

from identities.models import Agent
from multimind.accounts.models import User
from multimind.models import Record
from multimind.privacy.models import Level, Source
from multimind.privacy.scopes import Scope

Kind = TypeVar("Kind", bound="Statement")


class StatementQuerySet(models.QuerySet[Kind]):
    def of(self, user: User, agent: Agent) -> Self:
        return self.filter(user=user, agent=agent)

    def picked(self, scope: Scope) -> Self:
        """Those that the person picked for an erasure, with their repeats and other wordings."""
        own = self.filter(user=scope.user)
        return own.filter(lineage__in=own.filter(pk__in=scope.picked(self.model.KIND)).values("lineage"))

    def to_erase(self, scope: Scope) -> Self:
        """All that go: also each for which the model was merely shown a forgotten turn."""
        own = self.filter(user=scope.user)
        if scope.level != Level.ITEMS:
            return own.filter(scope.all_memory())
        return self.picked(scope) | own.drawn_from(scope.forgotten_turns)

    def drawn_from(self, turns: Iterable[UUID] | models.QuerySet) -> Self:
        """Those for which the model was shown any of these turns."""
        return self.filter(pk__in=self.filter(evidence__source__in=turns).values("pk"))

    def shown_turns(self) -> models.QuerySet:
        """The ids of the turns that the model was shown for them."""
        return self.filter(evidence__isnull=False).values("evidence__source")


class Statement(Record):
    """Something that an agent holds true of a person.

    A row's wording never changes, so that old replies can show what they were sent. A new wording is a new row of the
    same `lineage`.
    """

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.DO_NOTHING, related_name="+", db_index=False)
    agent = models.ForeignKey(Agent, models.DO_NOTHING, related_name="+")
    text = models.TextField()
    pinned = models.BooleanField(default=False)
    lineage = models.UUIDField(default=uuid4, db_index=True)

    KIND: ClassVar[str]  # of item, for erasure
    evidence: Any  # the manager of its `ShownTurn`s

    class Meta:
        abstract = True

    def pin(self, pinned: bool) -> Self:
        self.pinned = pinned
        self.save(update_fields=["pinned"])
        return self

    def reworded(self, **changes: Any) -> Self:
        """Saves a changed copy, which rests on the same turns."""
        names = {field.attname for field in self._meta.fields} - {"id", "created_at"}
        heir = type(self)(**{name: getattr(self, name) for name in names} | changes)
        heir.save()
        rows = list(self.evidence.all())
        for row in rows:
            row.pk = None
            setattr(row, self.evidence.field.name, heir)
        self.evidence.bulk_create(rows)
        return heir


class ShownTurn(models.Model):
    """A turn that the model was shown for a statement, which is erased with any of them."""

    source = models.ForeignKey(Source, models.DO_NOTHING, related_name="+")

    class Meta:
        abstract = True
