"""Entering a document's passages in the index, and handing on the citations of those that they replace."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from itertools import islice
from typing import Any
from uuid import UUID, uuid4

import numpy as np
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from chat.conversations.citations import CITED
from chat.library.catalogue import KEYWORDS
from chat.library.cutting import Cut, cut
from chat.library.models import Document, Passage, PassageKeyword
from chat.models import Attachment, Message
from memory.embedding import embedding_start
from memory.index.catalogue import CARD
from memory.index.terms import terms
from multimind.database.fairness import FairQueue
from multimind.database.locks import hold_id, writing
from multimind.parsing.layout import PAGE_END, unread_in
from multimind.parsing.queries import database_of

MAX_PASSAGES = 50_000
BATCH = 512  # passages, which bounds the memory that a long file takes
SLOW_CHARACTERS = 50_000

# Indexing holds a connection for long. Whoever is about to index waits here first, before any transaction.
indexing_queue = FairQueue(2)

Finder = Callable[[int], int | None]


def document_index(document: Document, text: str) -> None:
    """Gives a saved document its passages. The caller holds the person's lock."""
    cuts = list(islice(cut(text), MAX_PASSAGES + 1))
    if len(cuts) > MAX_PASSAGES:
        raise ValidationError(_("It has more than %(limit)d passages. Split it.") % {"limit": MAX_PASSAGES})
    if document.read_again:
        _clear(document, cuts)
    starts = range(0, len(cuts), BATCH)
    document.cards = b"".join(_enter(document, start, cuts[start : start + BATCH]) for start in starts)
    document.pages, document.passage_count = text.count(PAGE_END) or None, len(cuts)
    document.unread, (document.database, document.tables) = unread_in(text), database_of(text)
    document.save(update_fields=["pages", "passage_count", "cards", "unread", "database", "tables"])
    embedding_start(document.user_id, document.agent_id)


def _clear(document: Document, cuts: list[Cut]) -> None:
    """Takes the passages of an earlier reading out of the index, and hands their citations on to these."""
    _citations_move(document, list(document.passages.only("document", "number", "text")), cuts)
    for model in (PassageKeyword, Passage):
        model._default_manager.filter(document=document).delete()
    document.read_again, document.embedded, document.sketches = False, 0, b""
    document.save(update_fields=["read_again", "media_type", "embedded", "sketches"])


def _enter(document: Document, start: int, cuts: list[Cut]) -> bytes:
    """Stores some passages with their words, and returns their cards."""
    numbered = dict(enumerate(cuts, start))
    Passage.objects.bulk_create(
        Passage(id=document.passage_id(number), document=document, number=number, **each._asdict())
        for number, each in numbered.items()
    )
    counts = {
        number: (Counter(terms(each.text)), Counter(terms(f"{document.name}\n{each.heading}\n{each.header}")))
        for number, each in numbered.items()
    }
    KEYWORDS.add(document.pk, counts)
    cards = np.zeros(len(cuts), CARD)
    cards["main"] = [own.total() for own, _above in counts.values()]
    cards["extra"] = [above.total() for _own, above in counts.values()]
    return cards.tobytes()


def attachments_index(files: Iterable[Attachment]) -> list[Document]:
    """The documents that index these saved attachments. Each is made when it is first needed."""
    return [document for file in files if (document := _document_of(file))]


def turn_to_index(user_id: UUID, files: Iterable[Attachment]) -> AbstractContextManager[None]:
    """Waits for the person's turn, if any of the files is one for `long_attachments_index`."""
    return indexing_queue.slot(user_id) if any(len(file.text) > SLOW_CHARACTERS for file in files) else nullcontext()


def long_attachments_index(files: Iterable[Attachment]) -> None:
    """Indexes the longest in the sender's own thread, since a turn would do it in one that all replies share."""
    attachments_index(file for file in files if len(file.text) > SLOW_CHARACTERS)


def _document_of(file: Attachment) -> Document | None:
    present = Attachment.objects.filter(pk=file.pk)
    for user_id, agent_id in present.values_list("message__user", "message__conversation__agent"):
        with writing(user_id):
            hold_id(file.file_id)
            if (text := present.values_list("text", flat=True).first()) is None:  # it may have been read again
                return None
            fields = {"user_id": user_id, "agent_id": agent_id, "name": file.name, "media_type": file.media_type}
            document, is_new = Document.objects.get_or_create(attachment=file, file_id=file.file_id, defaults=fields)
            if is_new:
                document_index(document, text)
            return document
    return None


def _citations_move(document: Document, old: Sequence[Passage], new: Sequence[Cut]) -> None:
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
