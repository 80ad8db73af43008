"""Which of a book's entries a conversation calls for. Nothing here touches the database."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from identities.agents.lorebooks import MAX_SCAN_DEPTH, Logic, LoreEntry, Settings
from multimind.text import fold

MAX_RECURSION = 3
MAX_SCANNED = 50_000  # characters

_PATTERN = re.compile(r"/(.+)/([gimsuy]*)", re.DOTALL)  # as SillyTavern writes a regular expression


def triggered(settings: Settings, entries: Sequence[LoreEntry], messages: Sequence[str]) -> list[int]:
    """The places of the entries whose keys are in the latest messages. Constant entries are not among them."""
    waiting = {at for at, entry in enumerate(entries) if entry.enabled and not entry.constant}
    found: list[int] = []
    constants = [entry.content for entry in entries if entry.enabled and entry.constant]
    for _round in range(1 + MAX_RECURSION if settings.recursive else 1):
        brought = [*constants, *(entries[at].content for at in found)] if settings.recursive else []
        scans: dict[int, _Scan] = {}
        for at in sorted(waiting):
            own = entries[at].scan_depth
            depth = min(settings.scan_depth if own is None else own, MAX_SCAN_DEPTH)
            if depth not in scans:
                scans[depth] = _Scan("\n".join([*brought, *messages[max(len(messages) - depth, 0) :]]))
            if scans[depth].calls_for(entries[at]):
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
        if pattern := _PATTERN.fullmatch(key := key.strip()):
            return _matches(pattern[1], pattern[2], self.text)
        text, key = (self.text, key) if entry.case_sensitive else (self.folded, fold(key))
        if not key or key not in text:
            return False
        # Only Latin letters and digits make a longer word: Chinese has no gaps.
        before, after = (bool(re.match("[A-Za-z0-9]", edge)) and entry.whole_words for edge in (key[0], key[-1]))
        return bool(re.search(f"{'(?<![A-Za-z0-9])' * before}{re.escape(key)}{'(?![A-Za-z0-9])' * after}", text))


def _matches(pattern: str, flags: str, text: str) -> bool:
    """RE2 takes linear time, so a key cannot stall the site. One that it cannot compile matches nothing."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return bool(re2.search("".join(f"(?{flag})" for flag in flags if flag in "ims") + pattern, text, options))
    except re2.error:
        return False
