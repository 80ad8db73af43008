"""Rejections that services raise beside Django's `ValidationError`, `PermissionDenied` and `Http404`."""

from django.core.exceptions import PermissionDenied, ValidationError


class Rejection(ValidationError):
    """Bad input with an HTTP status of its own. Forms show it like any other validation error."""

    status = 400


class NotAllowed(Rejection, PermissionDenied):
    """The person's role rules it out. A page that has no form to show it on answers 403."""

    status = 403


class Conflict(Rejection):
    status = 409


class TooLarge(Rejection):
    status = 413


class OutsideError(Rejection):
    """A server, a search engine or a page let the person down. The message says which, and what to do."""

    status = 424


class OverLimit(Rejection):
    status = 429


def explain(error: ValidationError) -> str:
    return " ".join(error.messages)
