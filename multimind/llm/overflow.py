"""Reads a provider's complaint that a request is too long."""

import re

# Each server has its own words for it, and llama.cpp used to send them with status 500.
WORDING = re.compile(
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
