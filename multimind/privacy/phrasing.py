"""Getting from "please forget what I said about my divorce", or 我关于糖尿病的记忆, to the words worth looking for."""

import re
import unicodedata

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
