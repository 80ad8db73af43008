"""Small rules about text that every app shares."""

import re
import unicodedata
from collections.abc import Iterable

from django.utils.translation import pgettext

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")

APOSTROPHES = "’‘ʼ`´′"
UNSEEN = "\u0300-\u036f\u00ad\u200b-\u200d\ufeff"  # as a regex class: accents by themselves, and invisible joiners
_UNSEEN = re.compile(f"[{UNSEEN}]")
_STRAIGHT = str.maketrans(dict.fromkeys(APOSTROPHES, "'"))
# Unicode does not take these apart.
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})


def fold(text: str) -> str:
    """The form in which text is compared: lower case, with no accents, ligatures, wide forms or curly apostrophes."""
    if text.isascii():
        return text.lower().translate(_STRAIGHT)
    apart = unicodedata.normalize("NFKD", text.translate(_STRAIGHT)).casefold()
    return unicodedata.normalize("NFC", _UNSEEN.sub("", apart).translate(_PLAIN))


def storable(text: str) -> str:
    """Drops NUL and lone surrogates, which Postgres refuses, and turns CRLF into LF."""
    return _UNSTORABLE.sub("", text).replace("\r\n", "\n")


def one_line(text: str) -> str:
    """The text as it can be stored, with single spaces between its words."""
    return " ".join(storable(text).split())


def listed(names: Iterable[str]) -> str:
    """Names in a row, for a sentence in the active language."""
    return pgettext("between the names in a list", ", ").join(names)


def count_tokens(text: str) -> int:
    """An upper estimate of a text's tokens. It needs no tokenizer, since each provider has its own.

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


def excerpt(text: str, words: list[str], width: int = 240, *, around: re.Pattern[str] | None = None) -> str:
    """The stretch of text around the first of these words, or the first match of `around`, on one line."""
    text = " ".join(text.split())
    found = around.search(text) if around else re.search("|".join(map(re.escape, words)), text, re.IGNORECASE)
    start = max(0, min(found.start() - width // 3, len(text) - width)) if found else 0
    end = start + width
    return ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")
