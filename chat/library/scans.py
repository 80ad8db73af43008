"""Reading a document's scanned pages by OCR, in a job for each."""

import io
from collections.abc import Sequence

from django.core.exceptions import ValidationError

from chat.library.indexing import document_index
from chat.library.models import Document
from multimind.database.jobs import Priority, enqueue
from multimind.database.locks import writing
from multimind.errors import explain
from multimind.parsing.layout import Unread, paged, pages_of
from multimind.parsing.scans import scanned, with_page_read
from multimind.text import storable

READ_JOB = "chat.library.tasks.read_scan"


def text_take(document: Document, text: str, known: Sequence[str] = ()) -> None:
    """Indexes a saved document's text, once any scanned pages that are not `known` from an export have been read."""
    if not scanned(pages := pages_of(text)):
        document_index(document, text)
        return
    for at in scanned(pages[: len(known)]):
        pages[at] = storable(known[at])
    document.pages = len(pages)
    _transcript_save(document, pages, len(scanned(pages)))


def reading_start(document: Document) -> None:
    key = f"scan:{document.pk}"
    enqueue(READ_JOB, priority=Priority.BULK, lock=key, once=key, user_id=document.user_id, document_id=document.pk)


def page_read(document: Document) -> None:
    """Reads the next page and queues the one after. If the whole cannot be indexed, the document says why."""
    unchanged = Document.objects.filter(pk=document.pk, pages_to_read=document.pages_to_read)
    if not (document.pages_to_read and (scan := unchanged.values_list("file__data", "transcript").first())):
        return
    data, pages = scan
    pages += [Unread.SCAN.value] * ((document.pages or 0) - len(pages))  # release 2.0 kept only those it had read
    pages = with_page_read(pages, scanned(pages)[-document.pages_to_read], io.BytesIO(data), document.user_id)
    try:
        with writing(document.user_id):
            if unchanged.select_for_update(no_key=True).exists():
                _transcript_save(document, pages, document.pages_to_read - 1)
    except ValidationError as error:
        unchanged.update(problem=explain(error))


def _transcript_save(document: Document, pages: list[str], to_read: int) -> None:
    """Keeps the pages as they stand. Once none is left to read, they are indexed."""
    document.transcript, document.pages_to_read, document.problem = pages, to_read, ""
    document.save(update_fields=["pages", "transcript", "pages_to_read", "problem"])
    if to_read:
        reading_start(document)
    else:
        document_index(document, paged(pages))
