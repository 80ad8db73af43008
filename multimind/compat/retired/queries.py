from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet


def compiled(build: Callable[..., QuerySet]) -> Callable[..., list[Any]]:
    return lambda *arguments: list(build(*arguments))


def compiled_first(build: Callable[..., QuerySet]) -> Callable[..., Any]:
    return lambda *arguments: next(iter(build(*arguments)), None)
