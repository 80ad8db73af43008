"""Turns what a provider says about a failure into one of our errors."""

import re
from typing import Any

from django.utils.translation import gettext_lazy as _

from multimind.llm.errors import ContextOverflow, ModelError, Rejected, Unavailable
from multimind.llm.targets import Server

# Each server has its own words for it, and llama.cpp used to send them with status 500.
OVERFLOW = re.compile(
    r"exceed_context_size|context_length_exceeded|context_window_exceeded|maximum context length|maximum model length"
    r"|exceeds? the (available )?context|prompt is too long|input (is )?too long|input token count.*exceeds"
    r"|range of input length|exceeded model token limit",
    re.IGNORECASE,
)
NO_CREDIT = re.compile(r"insufficient[_ ](quota|balance|credits)|arrearage|credit balance", re.IGNORECASE)
# llama.cpp reports with status 500 that it was started without what a request needs.
NOT_SUPPORTED = re.compile(r"requires --jinja|not support|unsupported", re.IGNORECASE)
# Local servers are given stand-ins such as "x", and hiding those would garble the words that we look for.
SHORTEST_SECRET = 8

NO_CREDIT_LEFT = _("The account at %(provider)s has run out of credit. Ask an administrator to top it up.")
BAD_KEY = _("%(provider)s did not accept the site's key. Ask an administrator to check it.")
NOT_FOUND = _("%(provider)s does not know this model or address. Choose another model, or ask an administrator.")
BUSY = _("%(provider)s is getting too many requests. Wait a minute, then try again.")
BROKEN = _("%(provider)s is having trouble (error %(status)s). Try again in a moment.")
REFUSED = _("%(provider)s refused the request (error %(status)s). Reword your message, or choose another model.")
TOO_LONG = _("This is too long for the model. Shorten your message, or start a new conversation.")
UNREACHABLE = _("%(provider)s could not be reached. Try again, and tell an administrator if it keeps happening.")
SILENT = _("%(provider)s stopped answering. Try again.")
TOO_SLOW = _("%(provider)s took too long to finish. Try again, or ask for something shorter.")
INTERRUPTED = _("The reply from %(provider)s was cut off. Try again.")
UNREADABLE = _("The answer from %(provider)s could not be read. Ask an administrator to check its address.")
FILTERED = _("%(provider)s withheld the reply under its content rules. Reword your message, or choose another model.")


def from_answer(server: Server, status: int, body: Any) -> ModelError:
    """`body` is the error as it came: an object, or text. Inside a stream its own code stands for the status."""
    error = body.get("error", body) if isinstance(body, dict) else body
    if status == 200:
        code = str(error.get("code")) if isinstance(error, dict) else ""
        status = int(code) if re.fullmatch("[45][0-9][0-9]", code) else 500
    said = " ".join(_words(error))
    if len(server.api_key) >= SHORTEST_SECRET:
        said = said.replace(server.api_key, "…")

    def failure(kind: type[ModelError], sentence: Any) -> ModelError:
        return kind(sentence, said=said, provider=server.provider, status=status)

    if status == 413 or OVERFLOW.search(said):
        return failure(ContextOverflow, TOO_LONG)
    if status == 402 or NO_CREDIT.search(said):
        return failure(ModelError, NO_CREDIT_LEFT)
    if status in (401, 403):
        return failure(ModelError, BAD_KEY)
    if status == 404 or status < 400:
        return failure(Rejected, NOT_FOUND)
    if status == 429:
        return failure(Unavailable, BUSY)
    if status in (408, 409) or (status >= 500 and not NOT_SUPPORTED.search(said)):
        return failure(Unavailable, BROKEN)
    return failure(Rejected, REFUSED)


def _words(error: Any) -> list[str]:
    if isinstance(error, dict):
        error = list(error.values())
    if isinstance(error, list):
        return [word for part in error for word in _words(part)]
    return [error] if isinstance(error, str) else []
