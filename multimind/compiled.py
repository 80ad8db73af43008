"""Querysets that are turned into SQL once. Building and compiling a short one takes longer than Postgres does."""

from collections.abc import Callable
from copy import copy
from functools import cache, wraps
from inspect import signature
from typing import Any, TypeVar, TypeVarTuple

from django.db import connection
from django.db.models import Expression, Model, QuerySet

Arguments = TypeVarTuple("Arguments")
M = TypeVar("M", bound=Model)


class _Blank(Expression):
    """Stands for an argument, in the queryset and then among its SQL's parameters."""

    def __init__(self, place: int) -> None:
        super().__init__()
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


def compiled(build: Callable[[*Arguments], QuerySet[M]]) -> Callable[[*Arguments], list[M]]:
    """For the reads that every turn waits for. Each call still asks the database, and gets objects of its own.

    `build` runs once, with blanks for arguments. So it may only hand them to lookups, and must not read the clock or
    a setting. An argument is a model instance or a plain value, and None equals nothing, as in SQL.
    """

    @cache
    def template() -> tuple[Any, ...]:
        blanks: Any = map(_Blank, range(len(signature(build).parameters)))
        queryset = build(*blanks)
        compiler = queryset.query.get_compiler(connection=connection)  # a proxy for each thread's own
        sql, parameters = compiler.as_sql()
        converters = compiler.get_converters([column for column, *_rest in compiler.select[: compiler.col_count]])
        compiler.get_converters = lambda columns: converters
        return queryset, compiler, sql, parameters

    @wraps(build)
    def read(*arguments: *Arguments) -> list[M]:
        queryset, compiler, sql, parameters = template()
        values = [getattr(argument, "pk", argument) for argument in arguments]
        filled = [values[each.place] if isinstance(each, _Blank) else each for each in parameters]
        # Django runs the statement and makes the objects as ever, with copies that skip the compiling.
        queryset, compiler = queryset.all(), copy(compiler)
        compiler.as_sql = lambda: (sql, filled)
        queryset.query.get_compiler = lambda using: compiler
        return list(queryset)

    return read


def compiled_first(build: Callable[[*Arguments], QuerySet[M]]) -> Callable[[*Arguments], M | None]:
    """`compiled`, for a queryset of at most one row."""
    read = compiled(build)
    return lambda *arguments: next(iter(read(*arguments)), None)
