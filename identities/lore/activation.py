"""Which of a book's entries the latest messages call for. Nothing here touches the database.

A key is words, or `/pattern/flags` as JavaScript writes a regular expression.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from identities.agents.lorebooks import MAX_SCAN_DEPTH, Logic, LoreEntry, Settings
from multimind.text import fold

MAX_RECURSION = 3
MAX_SCANNED = 50_000  # characters

_PATTERN = re.compile(r"/(.+)/([gimsuy]*)", re.DOTALL)
_JAVASCRIPT = re.compile(
    r"\\u\{(?P<point>[0-9a-fA-F]+)\}|(?P<units>(?:\\u[0-9a-fA-F]{4})+)"
    r"|(?P<property>\\[pP]\{)(?:Script|sc|General_Category|gc)=|(?P<anything>\[\^\])|\\.",
    re.DOTALL,
)
# Scripts that leave no gap after a word, by how their letters' Unicode names begin.
_UNSPACED = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")


def triggered(settings: Settings, entries: Sequence[LoreEntry], messages: Sequence[str]) -> list[int]:
    """The places of the entries whose keys are in the latest messages. Constant entries are not among them."""
    waiting = {at for at, entry in enumerate(entries) if entry.enabled and not entry.constant}
    found: list[int] = []
    constants = [entry for entry in entries if entry.enabled and entry.constant]
    for _round in range(1 + MAX_RECURSION if settings.recursive else 1):
        brought = [each.content for each in (*constants, *(entries[at] for at in found)) if each.brings_others]
        scans: dict[tuple[int, bool], _Scan] = {}
        for at in sorted(waiting):
            entry = entries[at]
            depth = min(settings.scan_depth if entry.scan_depth is None else entry.scan_depth, MAX_SCAN_DEPTH)
            reads_lore = settings.recursive and entry.brought_by_others
            if (depth, reads_lore) not in scans:
                latest = messages[max(len(messages) - depth, 0) :]
                scans[depth, reads_lore] = _Scan("\n".join([*brought, *latest] if reads_lore else latest))
            if scans[depth, reads_lore].calls_for(entry):
                found.append(at)
        if waiting.isdisjoint(found):
            break
        waiting -= set(found)
    return found


def with_keys(entry: LoreEntry, expand: Callable[[str], str]) -> LoreEntry:
    """The entry with the placeholders in its keys filled in."""
    if not any("{{" in key for key in (*entry.keys, *entry.secondary_keys)):
        return entry
    return replace(entry, keys=[*map(expand, entry.keys)], secondary_keys=[*map(expand, entry.secondary_keys)])


class _Scan:
    def __init__(self, text: str) -> None:
        self.text = text[-MAX_SCANNED:]
        self.folded = fold(self.text)

    def calls_for(self, entry: LoreEntry) -> bool:
        if not any(self._has(key, entry) for key in entry.keys):
            return False
        others = [self._has(key, entry) for key in entry.secondary_keys]
        outcomes = {Logic.ANY: any(others), Logic.ALL: all(others), Logic.NONE: not any(others)}
        return not others or outcomes.get(Logic(entry.logic), not all(others))

    def _has(self, key: str, entry: LoreEntry) -> bool:
        if is_pattern(key):
            pattern = compiled(key)
            return bool(pattern and pattern.search(self.text))
        text, key = (self.text, key) if entry.case_sensitive else (self.folded, fold(key))
        return _has_words(text, key, whole=entry.whole_words)


def is_pattern(key: str) -> bool:
    return bool(_PATTERN.fullmatch(key.strip()))


def compiled(key: str) -> Any:
    """A pattern ready to search, or None if RE2 cannot run it. RE2 takes linear time, so no key stalls the site."""
    import re2

    pattern, flags = _PATTERN.findall(key.strip())[0]
    options = re2.Options()
    options.log_errors = False
    switches = "".join(f"(?{flag})" for flag in flags if flag in "ims")
    try:
        return re2.compile(switches + _JAVASCRIPT.sub(_for_re2, pattern), options)
    except re2.error:
        return None


def _for_re2(found: re.Match[str]) -> str:
    if found["units"]:
        characters = bytes.fromhex(found["units"].replace("\\u", "")).decode("utf-16-be", "surrogatepass")
        return "".join(rf"\x{{{ord(character):x}}}" for character in characters)
    if found["point"]:
        return rf"\x{{{found['point']}}}"
    return r"[\s\S]" if found["anything"] else found["property"] or found[0]


def _has_words(text: str, key: str, *, whole: bool) -> bool:
    """Whether the text holds the key. As in SillyTavern, only a key of one word need stand whole."""
    words = key.split()
    if not words or words[0] not in text:
        return False
    if len(words) > 1 or not whole:
        return bool(re.search(r"\s+".join(map(re.escape, words)), text))
    word = words[0]
    return any(
        not (_are_joined(text[start - 1 : start], word[0]) or _are_joined(word[-1], text[end : end + 1]))
        for start, end in (found.span() for found in re.finditer(re.escape(word), text))
    )


def _are_joined(*characters: str) -> bool:
    return all(
        each and unicodedata.category(each)[0] in "LMN" and not unicodedata.name(each, "").startswith(_UNSPACED)
        for each in characters
    )
