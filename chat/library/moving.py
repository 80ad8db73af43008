"""Keeping replies' citations true when their document is cut into passages anew."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any
from uuid import uuid4

from chat.conversations.citations import CITED
from chat.library.cutting import Cut
from chat.library.models import Document, Passage
from chat.models import Message
from memory.index.terms import terms

Finder = Callable[[int], int | None]


def citations_move(document: Document, old: Sequence[Passage], new: Sequence[Cut]) -> None:
    """Points each reply's references at the passages that now hold their words. One to hidden words leads nowhere."""
    citing = Message.objects.filter(
        conversation__agent=document.agent_id, sent__parts__contains=[{"document": str(document.pk)}]
    )
    if not citing.exists():
        return
    find, numbers = _finder(old, new), {str(passage.pk): passage.number for passage in old}
    for id, sent in citing.values_list("pk", "sent").iterator(100):
        for ref in [*sent["parts"], *sent.get("left_out", ())]:
            if ref.get(CITED) in numbers:
                ref |= _moved(document, ref, numbers[ref[CITED]], find)
        Message.objects.filter(pk=id).update(sent=sent)


def _moved(document: Document, ref: dict[str, Any], cited: int, find: Finder) -> dict[str, Any]:
    start, count = ref.get("start", cited), ref.get("count", 1)  # a pointer into a whole file has neither
    run = [number for number in map(find, range(start, start + count)) if number is not None]
    if not run:
        return {CITED: str(uuid4())}
    number = run[0] if (found := find(cited)) is None else found
    near = [each for each in run if abs(each - number) <= count]
    return {CITED: str(document.passage_id(number)), "start": min(near), "count": max(near) - min(near) + 1}


def _finder(old: Sequence[Passage], new: Sequence[Cut]) -> Finder:
    """For an old passage's number, that of the nearest new one which has the most of its words, and over half."""
    texts = {passage.number: passage.text for passage in old}
    holders = defaultdict(list)
    for number, each in enumerate(new):
        for term in set(terms(f"{each.header}\n{each.text}")):
            holders[term].append(number)

    @cache
    def find(number: int) -> int | None:
        words = set(terms(texts.get(number, "")))
        shared = Counter(each for term in words for each in holders.get(term, ()))
        best = max(shared, key=lambda each: (shared[each], -abs(each - number)), default=None)
        return best if best is not None and 2 * shared[best] > len(words) else None

    return find
