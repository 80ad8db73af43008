"""What goes wrong with a model, in words for the person who is waiting."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


class ModelError(Exception):
    """`str(error)` says what to do next, in the language that is active when it is read.

    `said` holds the provider's own words. They can repeat the prompt, so they are never stored or logged.
    """

    def __init__(self, sentence: "StrOrPromise", *, said: str = "", **values: object) -> None:
        super().__init__()
        self.sentence, self.said, self.values = sentence, said, values

    def __str__(self) -> str:
        return str(self.sentence) % self.values if self.values else str(self.sentence)


class ContextOverflow(ModelError):
    """The prompt does not fit. A shorter one may."""


class Rejected(ModelError):
    """The provider objects to something in the request."""


class Unavailable(ModelError):
    """The same request may work in a moment."""

    retry_after: float = 0
