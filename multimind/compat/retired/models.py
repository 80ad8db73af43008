"""Names of release 1.0 that the model client no longer has."""

from typing import Any

from multimind.llm.amendments import Negotiation
from multimind.llm.errors import Rejected


def amend(body: dict[str, Any], objection: str) -> dict[str, Any] | None:
    """The request changed to meet the provider's objection, or None if no change can."""
    negotiation = Negotiation(body)
    return negotiation.body if negotiation.meet(Rejected("", said=objection)) else None
