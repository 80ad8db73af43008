"""The words worth looking for in "please forget what I said about my divorce" or 我关于糖尿病的记忆, and their forms.

In English, "rent" is also "rents" and "rented", but not "rental" or "parent".
"""

import re
import unicodedata

import Stemmer

from multimind.text import APOSTROPHES, fold

_HAN = "\u3400-\u9fff"
_PIECES = re.compile(rf"[{_HAN}]+|[^{_HAN}\s,;!?\"“”‘()，。；：！？、「」『』《》（）]+")

_FRAMING = frozenset(
    """
    a about all an and any anything are as at be been by chat chats concerning conversation conversations could delete
    detail details did discussed do earlier erase ever everything fact for forget from had has have her his i i'm i've
    in info information is it know me memories memory mention mentioned mentions my of on or our please regarding
    related remember remove said say shared stuff talked tell that the their thing things this to told user was we were
    what whatever when with you your
    """.split()  # noqa: SIM905
)

# Chinese has no spaces, so its framing is peeled off the ends of a phrase, where it cannot be part of another word.
_OPENING = re.compile(
    "^(?:请你|请(?=[帮把删忘清将])|麻烦你|帮我|给我|[把将](?=[我你关所有])|删除|删掉|清除|忘记|忘掉|忘了|不要记住|别记"
    "|所有的?|全部的?|之前|以前|刚才|曾经|[跟和对与]你|告诉过?你的?|(?:说|讲|提到|提|聊)过的?|[说讲]的|提到的?"
    "|关于|有关|用户的?|我们?的?)+"
)
_CLOSING = re.compile(
    "(?:的?(?:记忆|事情|信息|内容|对话|聊天记录|记录|一切)|的事儿?|的?[这那]件事|[相有]关的?|的?(?:所有|全部)"
    "|都?(?:删除|删掉|忘掉|忘记|忘了)|了?吧|好吗|(?<=..)[的了])+$"
)
# After one character, 的 is more often part of a word, as in 目的地.
_JOINT = re.compile("关于|(?<=..)的|(?<=..)[和与跟及或](?=..)")

# Each ending, after the letters that it replaces.
_ENDINGS = (
    *(("", ending) for ending in ("s", "es", "ed", "ing")),
    *(("e", ending) for ending in ("ed", "ing")),
    *(("y", ending) for ending in ("ies", "ied")),
    *((letter, 2 * letter + ending) for letter in "bdglmnprt" for ending in ("ed", "ing")),
    ("ie", "ying"),
)
_IRREGULAR = [
    forms.split()
    for forms in (
        *("child children", "man men", "woman women", "person people", "wife wives", "life lives", "knife knives"),
        *("foot feet", "tooth teeth", "mouse mice", "ex exes", "diagnosis diagnoses", "crisis crises", "bus buses"),
        *("buy bought", "sell sold", "pay paid", "lend lent", "lose lost", "steal stole stolen", "fight fought"),
        *("break broke broken", "drink drank drunk", "sleep slept", "meet met", "teach taught", "bleed bled"),
    )
]


def words_of(query: str) -> list[str]:
    """The folded words that name the topic. A query of nothing but framing is taken as it stands."""
    query = unicodedata.normalize("NFKC", re.sub(f"[{APOSTROPHES}]", "'", query))
    pieces = [piece.strip(".:'") for piece in _PIECES.findall(query)]
    words = [word for piece in pieces for word in _unframed(piece) if word]
    return list(dict.fromkeys(filter(None, map(fold, words or pieces))))


def parts_of(word: str) -> list[str]:
    """A word's parts. A run of Chinese may be several words, so each pair of characters in it is worth a try."""
    if _is_chinese(word) and len(word) > 3:
        return [word[start : start + 2] for start in range(len(word) - 1)]
    return [word]


def _is_chinese(piece: str) -> bool:
    return bool(re.match(f"[{_HAN}]", piece))


def _unframed(piece: str) -> list[str]:
    if _is_chinese(piece):
        return [_peeled(part) for part in _JOINT.split(_peeled(piece))]
    word = piece.removesuffix("'s")
    # Capitals mark a name such as IT.
    return [] if word.lower() in _FRAMING and not (word.isupper() and len(word) > 1) else [word]


def _peeled(phrase: str) -> str:
    phrase = _OPENING.sub("", _CLOSING.sub("", phrase))
    return "" if phrase == "的" else phrase


def forms_of(word: str) -> list[str]:
    """The forms of a word in lower case. The rules also make others, such as "caring" of "car": the stemmer tells."""
    if not (word.isascii() and word.isalpha()):
        return [word]
    bases = {word} | {word.removesuffix(ending) + old for old, ending in _ENDINGS if word.endswith(ending)}
    made = {base.removesuffix(old) + ending for base in bases for old, ending in _ENDINGS if base.endswith(old)}
    stem = Stemmer.Stemmer("english").stemWord
    regular = {form for form in bases | made if stem(form) == stem(word)}
    return sorted(regular.union(*(forms for forms in _IRREGULAR if regular.intersection(forms))))


def root_of(word: str) -> str:
    """The start that it shares with related words: "diabet", for "diabetes" and "diabetic"."""
    if not (word.isascii() and word.isalpha()):
        return word
    stem = Stemmer.Stemmer("english").stemWord(word).removesuffix("i")
    return stem if len(stem) >= 3 + (word != f"{stem}s") and word.startswith(stem) else word
