"""Reading many documents or revisions in a fixed number of queries."""

from collections.abc import Iterable
from typing import TypeVar

from django.db.models import F
from django.http import Http404

from multimind.documents.models import Document, Entry, Revision

D = TypeVar("D", bound=Document)


def load(documents: Iterable[D]) -> list[D]:
    """Gives each document its `current` revision. One never written gets an empty revision 0."""
    documents = list(documents)
    ids = [document.id for document in documents if document.version]
    latest = fill(Revision.objects.filter(document__in=ids, number=F("document__version"))) if ids else []
    found = {revision.document_id: revision for revision in latest}
    for document in documents:
        document.current = found.get(document.id) or blank()
    return documents


def fill(revisions: Iterable[Revision]) -> list[Revision]:
    """Gives each revision its `entries`."""
    revisions = list(revisions)
    entries = Entry.objects.in_bulk({id for revision in revisions for id in revision.entry_ids})
    for revision in revisions:
        revision.entries = [entries[id] for id in revision.entry_ids if id in entries]
    return revisions


def history(document: Document) -> list[Revision]:
    """A document's revisions, newest first."""
    return fill(Revision.objects.filter(document_id=document.id).order_by("-number"))


def revision_at(document: Document, number: int) -> Revision:
    """One revision of a document. Number 0 is the empty state before the first write."""
    if number == 0:
        return blank()
    for revision in fill(Revision.objects.filter(document_id=document.id, number=number)):
        return revision
    raise Http404


def blank() -> Revision:
    revision = Revision(id=None, number=0)
    revision.entries = []
    return revision
