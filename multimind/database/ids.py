"""Filters by thousands of ids. They travel as one array, where `__in` would prepare and plan each by itself."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import BooleanField, Func, Q, TextField, Value

_TEXT, _TRUTH = TextField(), BooleanField()


def one_of(field: str, ids: Iterable[UUID]) -> Q:
    return _test(field, ids, "%(expressions)s::uuid[])", " = ANY(")


def holds_any(array_field: str, ids: Iterable[UUID]) -> Q:
    """`__overlap`, which would compare every pair. Postgres hashes the ids here."""
    template = "EXISTS(SELECT FROM unnest(%(expressions)s::uuid[]))"
    return Q(**{f"{array_field}__len__gt": 0}) & _test(array_field, ids, template, ") AS held WHERE held = ANY(")


def _test(field: str, ids: Iterable[UUID], template: str, between: str) -> Q:
    array = Value("{" + ",".join(id.hex for id in ids) + "}", _TEXT)
    return Q(Func(field, array, template=template, arg_joiner=between, output_field=_TRUTH))
