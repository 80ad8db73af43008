"""Reads what a provider says about a failure, and turns it into one of our errors."""

import re
from typing import Any

from django.utils.translation import gettext_lazy as _

from multimind.llm.errors import Advice, ContextOverflow, ModelError, Rejected, Unavailable
from multimind.llm.servers import Server

# Each server has its own words for it, and llama.cpp used to send them with status 500.
OVERFLOW = re.compile(
    r"exceed_context_size|context[_ ](length|window|size)[_ ](has been )?exceed|maximum (context|model|prompt) length"
    r"|exceeds? (the )?(available |model's |max )?context|exceeded (model token limit|max context)"
    r"|(prompt|input) (is )?too long|(input|prompt) token count.{0,40}exceeds|range of input length"
    r"|greater than the context length|context (the )?overflows|context length of only"  # LM Studio
    r"|request too large"  # OpenAI, with status 429: more than a whole minute's allowance, so waiting cannot help
    r"|reduce the length of the messages|`inputs` tokens \+ `max_new_tokens`",
    re.IGNORECASE,
)
SHORTEST_REPLY_TOKENS = 256

_N = r"\d{1,9}"
_WINDOW = rf"context length (?:is|of) (?:only )?(?P<limit>{_N}) tokens"
# Complaints that count the longest reply together with the prompt.
SUMS = [
    re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for pattern in (
        rf"{_WINDOW}.{{0,120}}?\b(?P<prompt>{_N}) (?:input tokens|tokens from the input)",  # vLLM, SGLang
        rf"{_WINDOW}.{{0,40}}?requested (?:about )?{_N} tokens \((?P<prompt>{_N}) (?:in|of) ",  # OpenAI, older vLLM
        rf"(?P<prompt>{_N}) input tokens and requested.{{0,80}}?{_WINDOW}",  # vLLM
        rf"context limit: (?P<prompt>{_N}) \+ {_N} > (?P<limit>{_N})",  # Anthropic
        rf"must be <= (?P<limit>{_N})\. Given: (?P<prompt>{_N})",  # Text Generation Inference
        rf"Limit (?P<limit>{_N}), Requested (?P<total>{_N})",  # OpenAI's and Groq's allowance for a minute
    )
]

NO_CREDIT = re.compile(
    r"insufficient[_ ](quota|balance|credits)|arrearage|credit[_ ]balance|balance is insufficient|key limit exceeded",
    re.IGNORECASE,
)
# DashScope words its limit for each minute as OpenAI words spent credit.
THROTTLED = re.compile(r"error-code#token-limit|increase your quota limit", re.IGNORECASE)
# llama.cpp turns the tools' schemas into one grammar, and does not say which of them it stumbled on.
NO_GRAMMAR = re.compile(
    r"schema conversion failed|failed to (parse|initialize) (the )?grammar|unable to generate parser", re.IGNORECASE
)
# Google sends this with status 400, and some gateways with 403.
WRONG_KEY = re.compile(
    r"(invalid|incorrect|wrong|missing|expired)[_ ](x-)?(api[_ -]?key|access token)|authentication[_ ](error|fail)"
    r"|api[_ -]?key[_ ](is |was |has )?(not valid|invalid|expired|revoked|disabled|reported)",
    re.IGNORECASE,
)
FLAGGED = re.compile(r"moderation|flagged|content[_ ](policy|filter|management)|data_?inspection", re.IGNORECASE)
REGION = re.compile(r"country|region|territory|user location", re.IGNORECASE)
# llama.cpp reports with status 500 that it was started without what a request needs.
NOT_SUPPORTED = re.compile(r"requires --jinja|not support|unsupported", re.IGNORECASE)
# Local servers are given stand-ins such as "x", and hiding those would garble the words that we look for.
SHORTEST_SECRET = 8

NO_CREDIT_LEFT = Advice(
    _("The account at %(provider)s has run out of credit. Ask an administrator to top it up."),
    _("The account at %(provider)s has run out of credit. Top it up there."),
)
BAD_KEY = Advice(
    _("%(provider)s did not accept the site's key. Ask an administrator to check it."),
    _("%(provider)s did not accept the key. Enter it again, or make a new one there."),
)
NO_OWN_CREDIT = _("Your own account at %(provider)s has run out of credit. Top it up, or remove your key in Settings.")
BAD_OWN_KEY = _("%(provider)s did not accept your own key. Replace or remove it in Settings, under Usage.")
LOST_OWN_KEY = _("Your own key for %(provider)s can no longer be read. Enter it again in Settings, under Usage.")
FORBIDDEN = Advice(
    _("%(provider)s does not allow this request (error 403). Choose another model, or ask an administrator."),
    _("%(provider)s does not allow this request (error 403). Check the account's access to the model, and any proxy."),
)
WRONG_REGION = Advice(
    _("%(provider)s does not serve the region that this site is in. Choose another model, or ask an administrator."),
    _("%(provider)s does not serve the region that this site is in. Connect another provider."),
)
NOT_FOUND = Advice(
    _("%(provider)s does not know this model or address. Choose another model, or ask an administrator."),
    _("%(provider)s does not know this model or address. Check the model's name, and whether the address needs /v1."),
)
REFUSED = Advice(
    _("%(provider)s refused the request (error %(status)s). Reword your message, or choose another model."),
    _("%(provider)s refused the request (error %(status)s). Check the model's settings."),
)
TOO_LONG = Advice(
    _("This is too long for the model. Shorten your message, or start a new conversation."),
    _("The request was too long for the model. Lower its longest reply, or raise the window on its server."),
)
UNREACHABLE = Advice(
    _("%(provider)s could not be reached. Try again, and tell an administrator if it keeps happening."),
    _("%(provider)s could not be reached. Check its address, and that the server is running."),
)
UNREADABLE = Advice(
    _("The answer from %(provider)s could not be read. Ask an administrator to check its address."),
    _("The answer from %(provider)s could not be read. Check its address, which usually ends in /v1."),
)
BUSY = _("%(provider)s is getting too many requests. Wait a minute, then try again.")
BROKEN = _("%(provider)s is having trouble (error %(status)s). Try again in a moment.")
SILENT = _("%(provider)s stopped answering. Try again.")
TOO_SLOW = _("%(provider)s took too long to finish. Try again, or ask for something shorter.")
INTERRUPTED = _("The reply from %(provider)s was cut off. Try again.")
MALFORMED_CALL = _("The model tried to use a tool, but garbled the call. Try again, or choose another model.")
FILTERED = _("%(provider)s withheld the reply under its content rules. Reword your message, or choose another model.")


def from_answer(server: Server, status: int, body: Any) -> ModelError:
    """The error for a failed answer, whose `body` is an object or text. In a stream, its code stands for the status."""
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
    if status == 402 or (NO_CREDIT.search(said) and not THROTTLED.search(said)):
        return failure(ModelError, NO_OWN_CREDIT if server.own_key_id else NO_CREDIT_LEFT)
    if status in (400, 403) and FLAGGED.search(said):
        return failure(ModelError, FILTERED)
    if status == 401 or (status in (400, 403) and WRONG_KEY.search(said)):
        return failure(ModelError, BAD_OWN_KEY if server.own_key_id else BAD_KEY)
    if status == 403:
        return failure(ModelError, WRONG_REGION if REGION.search(said) else FORBIDDEN)
    if status == 404 or status < 400:
        return failure(Rejected, NOT_FOUND)
    if status == 429:
        return failure(Unavailable, BUSY)
    if status in (408, 409) or (status >= 500 and not (NOT_SUPPORTED.search(said) or NO_GRAMMAR.search(said))):
        return failure(Unavailable, BROKEN)
    return failure(Rejected, REFUSED)


def _words(error: Any) -> list[str]:
    if isinstance(error, dict):
        error = list(error.values())
    if isinstance(error, list):
        return [word for part in error for word in _words(part)]
    return [error] if isinstance(error, str) else []


def shorter_reply(complaint: str, asked: int) -> int | None:
    """A length of reply that may fit beside the same prompt, or None when the prompt itself must shrink.

    It is at most half of what was asked, because vLLM stops counting the prompt at the first token too many.
    """
    room = asked if re.search(r"max_(completion_)?tokens", complaint) else 0
    if found := next(filter(None, (pattern.search(complaint) for pattern in SUMS)), None):
        counts = {name: int(count) for name, count in found.groupdict().items()}
        room = counts["limit"] - (counts["prompt"] if "prompt" in counts else counts["total"] - asked)
    shorter = min(room, asked // 2)
    return shorter if shorter >= SHORTEST_REPLY_TOKENS else None
