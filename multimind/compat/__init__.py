"""Keeps the import paths and names of earlier releases working, from the one table in `names.py`."""

import sys
from collections.abc import Sequence
from functools import partial
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from multimind.compat.names import MOVED

_OLD_MODULES = {old.partition(":")[0] for old in MOVED}


def install() -> None:
    sys.meta_path.insert(0, _Finder())


def _look_up(module: str, name: str) -> Any:
    """The `__getattr__` of an old module, which Python asks for any name that the module lacks."""
    if new := MOVED.get(f"{module}:{name}"):
        return resolve_name(new)
    if MOVED.get(module) and not name.startswith("__"):
        return getattr(resolve_name(f"{MOVED[module]}:"), name)
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


class _Vanished(Loader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(_look_up, module.__name__)


class _Surviving(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _Vanished().exec_module(module)


class _Finder(MetaPathFinder):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _OLD_MODULES:
            return None
        spec = PathFinder.find_spec(name, path)
        if not (spec and spec.origin):
            return ModuleSpec(name, _Vanished(), is_package=True)
        spec.loader = _Surviving(name, spec.origin)
        return spec
