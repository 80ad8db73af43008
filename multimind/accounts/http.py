"""What a page's view can count on, and ask for, of `PersonMiddleware`."""

from collections.abc import Callable
from typing import TypeVar

from django.http import HttpRequest
from django_htmx.middleware import HtmxDetails

from multimind.accounts.models import User

View = TypeVar("View", bound=Callable)


class SignedInRequest(HttpRequest):
    """What a page's view gets, since `PersonMiddleware` turns everyone else away."""

    user: User
    htmx: HtmxDetails


def allowed_when_locked(view: View) -> View:
    """Marks a page that stays open to a person whose account awaits erasure."""
    view.allowed_when_locked = True  # type: ignore[attr-defined]
    return view
