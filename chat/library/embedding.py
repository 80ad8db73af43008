"""Giving passages their vectors, as one of the embedding backlogs."""

from django.db.models import F, QuerySet

from chat.library.models import Document, Passage
from memory.embedding import Backlog, embeddable, register
from memory.index.vectors import MAIN, sketch
from multimind.database.locks import writing
from multimind.llm.embedders import Embedder

EMBED_BATCH = 32
MAX_ROW_PASSAGES = 1000  # past this many passages, the rows of a table are found by their words alone
MAX_CONTEXT = 100  # characters of the heading and header, which must leave the embedder room for the text


def embedded_count(document: Document, embedder: Embedder) -> int:
    return document.embedded if document.embedder == embedder.key else 0


@register
class PassageBacklog(Backlog):
    """The newest document goes first, since someone may be waiting to ask about it."""

    needs_memory = False

    @staticmethod
    def owners(embedder: Embedder) -> QuerySet[Document]:
        done = {"embedder": embedder.key, "embedded": F("passage_count")}
        return embeddable(Document.objects.filter(passage_count__gt=0, read_again=False).exclude(**done), embedder)

    def embed_next(self, embedder: Embedder) -> bool:
        if not (waiting := list(self.owners(embedder).filter(user=self.user, agent=self.agent).reverse()[:2])):
            return False
        document = waiting[0]
        start = embedded_count(document, embedder)
        passages = list(document.passages.defer("vector").filter(number__gte=start).order_by("number")[:EMBED_BATCH])
        vectors = self.vectors_of(embedder, [document], map(_embedded_text, passages))
        for passage in passages:
            vector = vectors[_embedded_text(passage)]
            passage.vector = vector if vector.any() and not _is_far_row(passage) else None
        with writing(self.user.pk):
            _vectors_save(document, start, passages, embedder.key)
        return len(waiting) > 1 or start + EMBED_BATCH < document.passage_count


def _embedded_text(passage: Passage) -> str:
    if _is_far_row(passage):
        return passage.header
    context = f"{passage.heading} {passage.header}"[:MAX_CONTEXT].strip()
    return f"{context}\n{passage.text}".strip()


def _is_far_row(passage: Passage) -> bool:
    return bool(passage.header) and passage.number >= MAX_ROW_PASSAGES


def _vectors_save(document: Document, start: int, passages: list[Passage], embedder: int) -> None:
    sketches = b"".join(sketch(each.number, MAIN, each.vector) for each in passages if each.vector is not None)
    unchanged = Document.objects.filter(pk=document.pk, embedder=document.embedder, embedded=document.embedded)
    for earlier in unchanged.select_for_update(no_key=True).values_list("sketches", flat=True):
        Passage.objects.bulk_update([each for each in passages if not _is_far_row(each)], ["vector"])
        sketches = bytes(earlier if start else b"") + sketches
        unchanged.update(embedder=embedder, embedded=start + len(passages), sketches=sketches)
