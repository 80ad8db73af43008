"""Asking about rows of any models at once: whether they are still there, and which of them are kept local.

A model whose words can be sent has `KEPT_LOCAL`, the condition under which a row of it goes only to local models.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import Any
from uuid import UUID

from django.apps import apps
from django.db.models import Model, QuerySet
from django.utils.translation import gettext as _

from multimind.database.ids import one_of
from multimind.errors import Conflict


class Erased(Conflict):
    """Something that a piece of work had read has been erased since."""

    def __init__(self) -> None:
        super().__init__(_("This was stopped, because something that it used has been erased."))


def kept_local(rows: Iterable[Model], *known: QuerySet) -> set[UUID]:
    """The ids of those of the rows that may go only to local models, with any `known` ids that the caller selects."""
    return set(_ids(rows, _local, *known))


def rows_with(ids: Collection[UUID]) -> set[Model]:
    """The rows with these ids, in whichever models can be sent. Only the ids are read."""
    models = (model for model in apps.get_models() if hasattr(model, "KEPT_LOCAL"))
    return {row for model in models for row in model._base_manager.filter(one_of("pk", ids)).only("pk")}


def all_stand(rows: Collection[Model], *, may_leave: bool = False) -> bool:
    """Whether none of the rows has been erased and, if asked, whether all of them may leave the site."""
    return len(_ids(rows, _free_to_leave if may_leave else _stored)) == len(set(rows))


def check_not_erased(rows: Collection[Model]) -> None:
    if not all_stand(rows):
        raise Erased


@cache
def _stored(model: type[Model]) -> QuerySet:
    return model._base_manager.order_by().values("pk")


@cache
def _local(model: Any) -> QuerySet:
    return _stored(model).filter(model.KEPT_LOCAL)


@cache
def _free_to_leave(model: Any) -> QuerySet:
    return _stored(model).exclude(model.KEPT_LOCAL)


def _ids(rows: Iterable[Model], among: Callable[[type[Model]], QuerySet], *known: QuerySet) -> list[UUID]:
    """The ids of the rows that are among their model's queryset, and the `known` ones, in one statement."""
    ids = defaultdict(set)
    for row in rows:
        ids[type(row)].add(row.pk)
    parts = [*(among(model).filter(one_of("pk", own)) for model, own in ids.items()), *(k.order_by() for k in known)]
    return [id for row in parts[0].union(*parts[1:], all=True) for id in row.values()] if parts else []
