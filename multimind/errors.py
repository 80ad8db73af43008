"""Refusals that services raise beside Django's `ValidationError`, `PermissionDenied` and `Http404`."""

from django.core.exceptions import ValidationError


class Refusal(ValidationError):
    """Bad input with an HTTP status of its own. Forms show it like any other validation error."""

    status = 400


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class OverLimit(Refusal):
    status = 429


def explain(error: ValidationError) -> str:
    return " ".join(error.messages)
