"""Finding the passages that bear on a message, or that it names: "page 87", 第八十七页, "clause 7.2"."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from django.db.models import Q
from django.utils import timezone

from chat.library.catalogue import PassageCatalogue
from chat.library.models import Document, Passage
from identities.models import Agent
from memory.embedding import embed_query, embedder_for
from memory.index.search import Search
from memory.recall import phrases
from memory.recall.query import Query
from multimind.accounts.models import User
from multimind.parsing.marks import numeral
from multimind.text import fold

SHORTLIST = 80  # passages

# A message is about the documents if some passage has this share of its subject's words, by their rarity; or is this
# close in meaning; or has a little of both.
SHARE_ALONE, COSINE_ALONE = 0.4, 0.4
SOME_SHARE, SOME_COSINE = 0.15, 0.25
NEAR_BEST = 0.3  # of the best score; below it a passage only takes space
AT_NAMED_PLACE = 100.0

# "Can we get a dog?" is no nearer to a lease's "no animal" than to its other clauses. So a short library is offered
# whole for a question that is about the person, or not plainly about something else.
FEW_PASSAGES = 40
FAINT_COSINE = 0.15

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


def search(
    user: User,
    agent: Agent,
    documents: Sequence[Document],
    message: str,
    *,
    previous: str = "",
    strict: bool = True,
    local_only: bool = False,
) -> list[Passage]:
    """The passages that fit a message, best first. Unless it is `strict`, weak matches count too.

    `previous` is what the person said a turn earlier. A page or clause that the message names comes before all else.
    """
    query = Query.read(message, previous=previous, person="", agent=agent.name, today=timezone.localdate())
    documents = [document for document in documents if document.passage_count]
    places = _on_named_pages(message, documents) | _opening_named_clauses(f"- {query.text}")
    if not (documents and query.weights and (query.subject or query.periods or places or not strict)):
        return []
    embedder = embedder_for(user, agent, local_only=local_only)
    if not (catalogue := PassageCatalogue.load(documents, embedder.key if embedder else 0)):
        return []
    query = replace(query, subject=query.subject or frozenset(query.weights))
    vector = embed_query(embedder if len(catalogue.sketches) else None, query.text)
    named, postings = catalogue.matching(places), catalogue.postings(query.weights)
    everything, bonus = np.full(len(catalogue), True), AT_NAMED_PLACE * named
    found = Search(catalogue, query, postings, vector, eligible=everything, bonus=bonus, shortlist=SHORTLIST)

    scores = found.blend(found.cosines)
    best = np.argsort(-scores - bonus, kind="stable")[:SHORTLIST]
    scores, share, near, named = scores[best], found.share_of_subject[best], found.cosines[best], named[best]
    clear = (share >= SHARE_ALONE) | (near >= COSINE_ALONE) | ((share >= SOME_SHARE) & ~(near < SOME_COSINE)) | named
    if strict and not clear.any():
        is_open = phrases.FIRST_PERSON.search(message) or not (near < FAINT_COSINE).all()
        is_offered = len(catalogue) <= FEW_PASSAGES and phrases.QUESTION.search(message) and is_open
        return catalogue.passages(best) if is_offered else []
    wanted = clear | (((share > 0) | (near >= SOME_COSINE)) & (scores >= NEAR_BEST * scores.max()))
    return catalogue.passages(best[wanted])


def _on_named_pages(message: str, documents: Sequence[Document]) -> Q:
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


def _opening_named_clauses(text: str) -> Q:
    """A filter for the passages in which a clause begins that the text cites. It is empty if it cites none."""
    text = re.sub(rf"(?m)^[#*| \t]*({_TITLE}|第)", "", fold(text))  # a clause's own number cites nothing
    numbers = [*_CLAUSE.findall(text), *(str(_value(each)) for each in _CHINESE_CLAUSE.findall(text))]
    labels = [_labels(number) for number in dict.fromkeys(numbers)]
    labels += [rf"{english or chinese}(?![a-z0-9])" for english, chinese in _ANNEX.findall(text)]
    return Q(text__iregex=f"{_LINE_START}({'|'.join(labels[:MAX_CLAUSES])})") if labels else Q()


def cited_clauses(passages: Sequence[Passage]) -> list[Passage]:
    """The clauses of their own documents that these passages cite."""
    cited = [Q(wanted, document=each.document) for each in passages if (wanted := _opening_named_clauses(each.text))]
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
