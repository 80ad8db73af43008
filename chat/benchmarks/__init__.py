"""The `benchmark_*` commands, and the data, stand-in model and throwaway site behind them."""

from collections.abc import Callable
from time import perf_counter


def seconds_of(work: Callable[..., object], *arguments: object) -> float:
    started = perf_counter()
    work(*arguments)
    return perf_counter() - started
