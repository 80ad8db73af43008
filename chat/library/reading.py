"""Opening documents: finding them for a person, their passages in order, citing those, and their originals."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from chat.conversations.citations import Citation
from chat.library.embedding import embedded_count
from chat.library.models import BULKY, Document, Passage
from chat.models import Attachment, StoredFile
from identities.models import Agent
from memory.embedding import embedder_for
from multimind.accounts.models import User
from multimind.llm.embedders import Embedder
from multimind.privacy.rows import kept_local
from multimind.text import excerpt
from multimind.web.downloads import file_response

PASSAGE = "passage"  # the kind of part
IN_FILE = "in_file"  # one with no text, which points into a file that was sent whole


@dataclass(frozen=True)
class Listed:
    """A document in a library, with how far the work on it has got."""

    document: Document
    is_own: bool
    status: str  # "reading" a scan, "failed" at that, "embedding", or "ready"
    done: int = 0
    total: int = 0
    is_outdated: bool = False  # the person has since added a changed file of the same name

    @property
    def is_busy(self) -> bool:
        return self.status in ("reading", "embedding")


def listing(user: User, agent: Agent, documents: Iterable[Document] | None = None) -> list[Listed]:
    """These documents or else the whole library, newest first."""
    if documents is None:
        documents = Document.objects.library_of(user, agent).reverse()
    embedder, documents = embedder_for(user, agent), list(documents)
    local = kept_local(documents) if embedder and not embedder.is_local else set()
    newest = dict(Document.objects.kept().filter(user=user, agent=agent).values_list("name", "pk"))
    return [_listed(user, document, None if document.pk in local else embedder, newest) for document in documents]


def _listed(user: User, document: Document, embedder: Embedder | None, newest: Mapping[str, UUID]) -> Listed:
    is_own, pages = document.user_id == user.pk, document.pages or 0
    listed = partial(Listed, document, is_own, is_outdated=is_own and newest.get(document.name) != document.pk)
    if document.pages_to_read:
        return listed("failed" if document.problem else "reading", pages - document.pages_to_read, pages)
    if document.read_again:
        return listed("failed" if document.problem else "ready")
    if is_own and embedder and (done := embedded_count(document, embedder)) < document.passage_count:
        return listed("embedding", done, document.passage_count)
    return listed("ready")


def library_document(user: Any, agent: Agent, id: UUID) -> Document:
    return get_object_or_404(Document.objects.library_of(user, agent), pk=id)


def visible_document(user: Any, id: UUID) -> Document:
    return get_object_or_404(Document.objects.visible_to(user), pk=id)


def visible_passages(user: Any) -> QuerySet[Passage]:
    passages = Passage.objects.filter(document__in=Document.objects.visible_to(user))
    return passages.select_related("document").defer("vector", *(f"document__{name}" for name in BULKY))


def own_attachment(user: Any, id: UUID) -> Attachment:
    own = Attachment.objects.filter(message__user=user, message__conversation__memberships__user=user)
    return get_object_or_404(own.select_related("file", "message__conversation__agent").defer("text"), pk=id)


def passages_of(document: Document, start: int = 0) -> QuerySet[Passage]:
    """In order, from the one with this number."""
    return document.passages.defer("vector").filter(number__gte=start).order_by("number")


def neighbours(passages: Sequence[Passage]) -> Iterator[Passage]:
    """For each passage in turn, those beside it that go on with the same paragraph."""
    ids = [each.document.passage_id(each.number + step) for each in passages for step in (-1, 1)]
    beside = list(Passage.objects.filter(pk__in=ids, header="").defer("vector").order_by("number"))
    for passage in passages:
        for other in beside:
            first, second = sorted((passage, other), key=lambda each: each.number)
            if second.follows(first) and not first.text.endswith("\n\n"):
                other.document = passage.document
                yield other


def original_download(document: Document) -> HttpResponse:
    """Answers with the file. A PDF opens in the browser's viewer, which `#page=` takes to a page."""
    data = get_object_or_404(StoredFile, pk=document.file_id).data
    response = file_response(data, document.name, document.media_type, inline=document.is_pdf)
    if document.is_pdf:  # the site's usual policy forbids the viewer
        response["Content-Security-Policy"] = "script-src 'none'; frame-ancestors 'none'"
    return response


def passages_cited(user: User, ids: Collection[UUID]) -> Iterator[Citation]:
    for passage in visible_passages(user).filter(pk__in=ids):
        yield Citation(
            id=passage.pk,
            name=passage.document.name,
            url=reverse("chat:passage", args=[passage.pk]),
            page=passage.page,
            place=passage.place,
            excerpt=excerpt(passage.text.lstrip("#| "), [], 200),
            text=passage.text,
            document=passage.document_id,
        )
