"""Small rules about text that every app shares."""

import re

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Drops NUL and lone surrogates, which Postgres refuses, and turns CRLF into LF."""
    return _UNSTORABLE.sub("", text).replace("\r\n", "\n")


def count_tokens(text: str) -> int:
    """An upper estimate that needs no tokenizer, since each provider has its own.

    Three letters, one digit or symbol, or one Chinese character each count as about one token.
    """
    encoded = text.encode(errors="replace")
    dense = len(encoded) - len(encoded.translate(None, _DIGITS_AND_SYMBOLS))
    return (len(encoded) + 2 * dense + 2) // 3


_DIGITS_AND_SYMBOLS = bytes(code for code in range(33, 127) if not chr(code).isalpha())


def cut_to_tokens(text: str, tokens: int) -> str:
    """The text, or its start and an ellipsis, within that many tokens."""
    if count_tokens(text) <= tokens:
        return text
    while text and (size := count_tokens(text) + 1) > tokens:
        text = text[: len(text) * max(tokens, 0) // size]
    return text and text + "…"


def excerpt(text: str, words: list[str], width: int = 240) -> str:
    """The stretch of text around the first of these words, on one line."""
    text = " ".join(text.split())
    found = re.search("|".join(map(re.escape, words)), text, re.IGNORECASE)
    start = max(0, min(found.start() - width // 3, len(text) - width)) if found else 0
    end = start + width
    return ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")
