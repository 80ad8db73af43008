"""Entering a document's passages in the index. Their words can be searched at once, and their vectors follow."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

import numpy as np
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from chat.library.cutting import cut
from chat.library.embedding import embedding_start
from chat.library.models import Document, Keyword, Passage
from chat.models import Attachment
from memory.index import keywords
from memory.index.catalogue import CARD
from memory.index.terms import terms
from multimind.database.locks import hold_id, writing
from multimind.parsing.layout import PAGE_END

MAX_PASSAGES = 50_000
SLOW_CHARACTERS = 50_000


def document_index(document: Document, text: str) -> None:
    """Gives a saved document its passages. The caller holds the person's lock."""
    passages = [
        Passage(id=document.passage_id(number), document=document, number=number, **each._asdict())
        for number, each in enumerate(islice(cut(text), MAX_PASSAGES + 1))
    ]
    if len(passages) > MAX_PASSAGES:
        raise ValidationError(_("It has more than %(limit)d passages. Split it.") % {"limit": MAX_PASSAGES})
    # A passage takes the place of a turn: its text is the first side, and what it stands under the second.
    counts = {
        each.number: (Counter(terms(each.text)), Counter(terms(f"{document.name}\n{each.heading}\n{each.header}")))
        for each in passages
    }
    cards = np.zeros(len(passages), CARD)
    cards["said"] = [own.total() for own, _above in counts.values()]
    cards["replied"] = [above.total() for _own, above in counts.values()]

    Passage.objects.bulk_create(passages, batch_size=1000)
    keywords.add(document.pk, counts, table=Keyword._meta.db_table)
    document.pages, document.passage_count, document.cards = (
        text.count(PAGE_END) or None,
        len(passages),
        cards.tobytes(),
    )
    document.save(update_fields=["pages", "passage_count", "cards"])
    embedding_start(document)


def attachments_index(files: Iterable[Attachment]) -> list[Document]:
    """The documents that index these saved attachments. Each is made when it is first needed."""
    return [document for file in files if (document := _document_of(file))]


def long_attachments_index(files: Iterable[Attachment]) -> None:
    """Indexes the longest in the sender's own thread, since a turn would do it in one that all replies share."""
    attachments_index(file for file in files if len(file.text) > SLOW_CHARACTERS)


def _document_of(file: Attachment) -> Document | None:
    present = Attachment.objects.filter(pk=file.pk).values_list("message__user", "message__conversation__agent")
    for user_id, agent_id in present:
        with writing(user_id):
            hold_id(file.pk)
            if not present.all().exists():
                return None
            fields = {"user_id": user_id, "agent_id": agent_id, "name": file.name, "media_type": file.media_type}
            document, is_new = Document.objects.get_or_create(attachment=file, defaults=fields)
            if is_new:
                document_index(document, file.text)
            return document
    return None
