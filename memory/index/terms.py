"""Cutting text into the terms that keyword recall counts."""

import re
import threading
import unicodedata

import Stemmer

MAX_TERM_LENGTH = 40

# Scripts written without spaces: Han, kana and Thai. Hangul joins them, since its words carry their particles.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_RUNS = re.compile(f"([{_UNSPACED}]+)|([^\\W_{_UNSPACED}]+)")
_CONTRACTIONS = re.compile(r"\b\w+n['’]t\b|['’](?:s|m|d|re|ve|ll)\b")

_COMMON = """
    a about after again all also am an and any are as at be because been before being both but by can could did do
    does doing done during each for from had has have having he her here hers herself him himself his how i if in
    into is it its itself just me might more most much my myself no nor not of off on once only or other our ours
    out over own same shall she should so some such than that the their theirs them themselves then there these they
    this those through to too up us very was we were what when where which while who whom whose why will with would
    you your yours yourself
"""
_STOP_WORDS = frozenset(_COMMON.split())

_local = threading.local()


def terms(text: str) -> list[str]:
    """English stems without stop words; for Chinese, each character and each pair of neighbours."""
    found: list[str] = []
    stem = _stemmer().stemWord
    for unspaced, word in _RUNS.findall(_CONTRACTIONS.sub(" ", unicodedata.normalize("NFKC", text).casefold())):
        if unspaced:
            found += unspaced
            found += map(str.__add__, unspaced, unspaced[1:])
        elif word not in _STOP_WORDS:
            found.append(stem(word[:MAX_TERM_LENGTH]))
    return found


def _stemmer() -> Stemmer.Stemmer:
    # A stemmer has state, so threads cannot share one.
    if not hasattr(_local, "stemmer"):
        _local.stemmer = Stemmer.Stemmer("english")
    return _local.stemmer
