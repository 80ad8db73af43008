"""Which values a text gives away, and where in it those values stand."""

import re
from collections.abc import Iterator, Mapping

import re2

from multimind.outbound.standins import chinese, english, shapes
from multimind.outbound.standins.rules import LOWER, UPPER, Hit, Kind

Values = Mapping[str, Kind]

_LATIN = re.compile(r"[0-9A-Za-z\0]")
_JOINED = re.compile(rf"[{UPPER}{LOWER}]{{2}}|\d\d")


def names_in(text: str) -> set[str]:
    return {*english.names_in(_latin_lines(text)), *chinese.names_in(text)}


def values_in(text: str) -> dict[str, Kind]:
    latin = _latin_lines(text)
    names = dict.fromkeys([*english.names_in(latin), *chinese.names_in(text)], Kind.NAME)
    return names | dict.fromkeys(chinese.addresses_in(text), Kind.ADDRESS) | shapes.values_in(latin)


def _latin_lines(text: str) -> str:
    """Most rules need a Latin letter or a digit, and so can skip most of a Chinese text."""
    return text if text.isascii() else "\n".join(line for line in text.split("\n") if _LATIN.search(line))


class Places:
    """Finds the given values in any text."""

    def __init__(self, values: Values) -> None:
        self.kinds = {_key(value): kind for value, kind in values.items()}
        longest_first = sorted(values, key=len, reverse=True)
        self.pattern = (
            re2.compile("|".join(_pattern(value, values[value]) for value in longest_first)) if values else None
        )

    def __call__(self, text: str) -> Iterator[tuple[int, int, Kind]]:
        for match in self.pattern.finditer(text) if self.pattern else ():
            start, end = match.span()
            hit = Hit.at(text, start, end)
            kind = self.kinds.get(_key(hit.text), Kind.WORD)
            may_be_a_word = kind in (Kind.NAME, Kind.WORD)
            if not (
                _is_joined(hit) or (may_be_a_word and (english.is_used_as_word(hit) or chinese.is_inside_a_word(hit)))
            ):
                yield start, end, kind


def _key(value: str) -> str:
    return " ".join(value.casefold().split())


def _pattern(value: str, kind: Kind) -> str:
    if kind not in (Kind.NAME, Kind.WORD):
        return re2.escape(value)
    if spellings := english.spellings(value):
        return "|".join(map(re2.escape, spellings))
    return "(?i:" + r"\s+".join(map(re2.escape, value.split())) + ")"


def _is_joined(hit: Hit) -> bool:
    """Whether it is a piece of a longer word or number. The "n" of an escaped line break does not make it one."""
    before = "" if hit.before.endswith((r"\n", r"\t")) else hit.before[-1:]
    return bool(_JOINED.match(before + hit.text[0]) or _JOINED.match(hit.text[-1] + hit.after[:1]))
