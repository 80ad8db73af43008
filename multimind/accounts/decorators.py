from collections.abc import Callable
from typing import TypeVar

View = TypeVar("View", bound=Callable)


def allowed_when_locked(view: View) -> View:
    """Marks a page that stays open to a person whose account awaits erasure."""
    view.allowed_when_locked = True  # type: ignore[attr-defined]
    return view
