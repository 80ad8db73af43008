"""Regular expressions that find text however it is spelt, in a syntax that Python and Postgres share.

The query is unfolded, rather than the stored text folded. So no second copy of anyone's words is kept, and a match
can be shown as it was written.
"""

import re
from collections import defaultdict
from functools import cache

from multimind.text import UNSEEN, fold

# As a regex class: the letters of the alphabets that put spaces between words.
LETTERS = "A-Za-zÀ-ÖØ-öø-ɏ\u0300-\u052fḀ-ῼﬀ-ﬆＡ-Ｚａ-ｚ"
LONG_WORD = 64  # characters; look for a longer one by its start, since Postgres compiles a long pattern slowly
_LIGATURES = "ﬃﬄﬀﬁﬂﬅﬆßẞæÆœŒĳĲ"
_PIECES = re.compile("|".join(map(fold, _LIGATURES)) + "|.", re.DOTALL)


def any_spelling(text: str) -> str:
    """Matches whatever `fold` makes the same as this text. It needs no flag for ignoring case."""
    return "".join(map(_piece, _PIECES.findall(fold(text))))


@cache
def _piece(folded: str) -> str:
    """One character, or the few that a ligature can stand for."""
    whole = f"[{''.join(map(re.escape, _spellings().get(folded, folded)))}][{UNSEEN}]*"
    splits = (_piece(folded[:at]) + _piece(folded[at:]) for at in range(1, len(folded)))
    return f"(?:{'|'.join([whole, *splits])})" if len(folded) > 1 else whole


@cache
def _spellings() -> dict[str, str]:
    """The characters that fold to each piece."""
    found: dict[str, str] = defaultdict(str)
    for character in filter(str.isprintable, map(chr, range(0x10000))):
        if len(folded := fold(character)) == 1 or character in _LIGATURES:
            found[folded] += character
    return dict(found)
