from multimind.errors import Refusal


class OutsideError(Refusal):
    """A server, a search engine or a page let the person down. The message says which, and what to do."""

    status = 424
