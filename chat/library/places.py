"""The places that a text names: "page 87", "the last page", 第八十七页, or "clause 7.2"."""

import re
from collections.abc import Sequence

from django.db.models import Q

from chat.library.models import Document, Passage
from multimind.parsing.marks import numeral
from multimind.text import fold

MAX_RANGE = 6  # pages
MAX_CLAUSES = 4
LAST = -1

_CHINESE_NUMBERS = {numeral(number, "一"): number for number in range(1, 1000)}
_NUMBER = r"(\d{1,4}|[零〇一二两三四五六七八九十百]{1,5})"
_PAGE = re.compile(r"\b(?:pages?|pp?\.|slides?|sheets?) ?(\d{1,4})(?: ?(?:-|–|to|and) ?(\d{1,4}))?\b")
_CHINESE_PAGE = re.compile(rf"第 ?{_NUMBER} ?(?:[页頁]? ?[到至和~-] ?第? ?{_NUMBER} ?)?[页頁张張]")
_ORDINALS = dict(zip(("first", "second", "third", "fourth", "fifth"), range(1, 6), strict=True))
_ORDINALS |= {"front": 1, "last": LAST, "final": LAST, "back": LAST}
_ORDINAL_PAGE = re.compile(rf"\b(?:({'|'.join(_ORDINALS)})|(\d{{1,4}})(?:st|nd|rd|th)) (?:page|slide|sheet)\b")
_CHINESE_LAST = re.compile("最[后後]的?那?一?[页頁张張]|[末尾][页頁]")

_TITLE = "(?:clause|section|article|paragraph|rule|§)"
_CLAUSE = re.compile(rf"(?:{_TITLE}s?\s?|第 ?(?=\d+\.))(\d{{1,3}}(?:\.\d{{1,3}})*)")
_CHINESE_CLAUSE = re.compile(rf"第 ?{_NUMBER} ?[条條]")
_ANNEX = re.compile(r"\b((?:schedule|appendix|annex|exhibit) (?:\d+|[a-z]))\b|(附[件录] ?[\d一二三四五六七八九十]+)")
_LINE_START = r"(^|\n)[#*| \t]*"


def on_named_pages(message: str, documents: Sequence[Document]) -> Q:
    """A filter for the passages on the pages that the message names. It is empty if it names none."""
    text = fold(message)
    ranges = [
        (_value(first), _value(last or first)) for first, last in _PAGE.findall(text) + _CHINESE_PAGE.findall(text)
    ]
    pages = {page for first, last in ranges for page in range(first, last + 1)[:MAX_RANGE]}
    pages |= {_ORDINALS.get(word) or int(digits) for word, digits in _ORDINAL_PAGE.findall(text)}
    wanted = [Q(page__in=pages)] if pages else []
    if LAST in pages or _CHINESE_LAST.search(text):
        wanted += [Q(document=each, page=each.pages) for each in documents if each.pages]
    return Q(*wanted, _connector=Q.OR)


def opening_named_clauses(text: str) -> Q:
    """A filter for the passages in which a clause begins that the text cites. It is empty if it cites none."""
    text = re.sub(rf"(?m)^[#*| \t]*({_TITLE}|第)", "", fold(text))  # a clause's own number cites nothing
    numbers = [*_CLAUSE.findall(text), *(str(_value(each)) for each in _CHINESE_CLAUSE.findall(text))]
    labels = [_labels(number) for number in dict.fromkeys(numbers)]
    labels += [rf"{english or chinese}(?![a-z0-9])" for english, chinese in _ANNEX.findall(text)]
    return Q(text__iregex=f"{_LINE_START}({'|'.join(labels[:MAX_CLAUSES])})") if labels else Q()


def cited_clauses(passages: Sequence[Passage]) -> list[Passage]:
    """The clauses of their own documents that these passages cite."""
    cited = [Q(wanted, document=each.document) for each in passages if (wanted := opening_named_clauses(each.text))]
    if not cited:
        return []
    documents = {each.document_id: each.document for each in passages}
    found = list(Passage.objects.filter(Q(*cited, _connector=Q.OR)).defer("vector").order_by("number")[:MAX_CLAUSES])
    for passage in found:
        passage.document = documents[passage.document_id]
    return found


def _labels(number: str) -> str:
    """The ways in which a clause of this number may begin, as a pattern."""
    digits = re.escape(number)
    chinese = numeral(int(number), "一") if number.isdigit() else digits
    return rf"({_TITLE} ?)?{digits}(?![0-9]|\.[0-9])[.): 、]|第 ?({digits}|{chinese}) ?[条條]|{chinese}、"


def _value(number: str) -> int:
    return int(number) if number.isdigit() else _CHINESE_NUMBERS.get(number.replace("两", "二").replace("〇", "零"), 0)
