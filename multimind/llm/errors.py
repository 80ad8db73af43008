"""What goes wrong with a model, in words for the person who is waiting."""

from dataclasses import dataclass

from django.utils.functional import Promise


@dataclass(frozen=True)
class Advice:
    """One failure in two wordings: for whoever is chatting, and for an administrator, who can mend it."""

    anyone: str | Promise
    administrator: str | Promise


class ModelError(Exception):
    """A call that failed. `str(error)` says what to do next, in the language that is active when it is read.

    `said` holds the provider's own words. They can repeat the prompt, so they are never stored or logged.
    """

    def __init__(self, sentence: str | Promise | Advice, *, said: str = "", **values: object) -> None:
        super().__init__()
        self.advice = sentence if isinstance(sentence, Advice) else Advice(sentence, sentence)
        self.said, self.values = said, values

    def __str__(self) -> str:
        return self._filled(self.advice.anyone)

    def for_administrator(self) -> str:
        return self._filled(self.advice.administrator)

    def _filled(self, sentence: str | Promise) -> str:
        return str(sentence) % self.values if self.values else str(sentence)


class ContextOverflow(ModelError):
    """The prompt does not fit. A shorter one may."""


class Rejected(ModelError):
    """The provider objects to something in the request."""


class Unavailable(ModelError):
    """The same request may work in a moment."""

    retry_after: float = 0
