"""Passages in the packed index. A passage's text is an entry's main side, and what it stands under the extra one."""

from collections.abc import Collection, Sequence
from uuid import UUID

import numpy as np
from django.db.models import Q
from pgvector import HalfVector

from chat.library.models import Document, Passage, PassageKeyword
from memory.index import unpack
from memory.index.catalogue import CARD, Catalogue
from memory.index.keywords import Keywords
from memory.index.vectors import MAIN, SKETCH
from multimind.database.sql import execute_binary

KEYWORDS = Keywords[UUID](PassageKeyword, "document")


class PassageCatalogue(Catalogue):
    """Several documents, each a thread. A passage's slot and place are its number, after all of earlier documents."""

    def __init__(self, documents: list[Document], cards: Sequence[bytes], sketches: Sequence[bytes]) -> None:
        counts = [len(each) // CARD.itemsize for each in cards]
        self.documents, self.edges = documents, np.cumsum([0, *counts])
        self.ranges = {document.pk: range(*self.edges[at : at + 2]) for at, document in enumerate(documents)}
        all_cards, all_sketches = unpack(b"".join(cards), CARD).copy(), unpack(b"".join(sketches), SKETCH).copy()
        all_cards["slot"], all_cards["thread"] = np.arange(len(all_cards)), np.repeat(np.arange(len(counts)), counts)
        all_sketches["slot"] += np.repeat(self.edges[:-1], [len(each) // SKETCH.itemsize for each in sketches])
        super().__init__(all_cards, all_sketches)

    @classmethod
    def load(cls, documents: Sequence[Document], embedder: int) -> "PassageCatalogue | None":
        """Reads it with that embedder's sketches. None if all the documents have been erased meanwhile."""
        by_id = {document.pk: document for document in documents}
        rows = execute_binary(
            """
            SELECT id, cards, CASE WHEN embedder = %(embedder)s THEN sketches ELSE '' END
            FROM library_document WHERE id = ANY(%(ids)s) ORDER BY created_at DESC, id
            """,
            {"ids": list(by_id), "embedder": embedder},
        )
        if not rows:
            return None
        ids, cards, sketches = zip(*rows, strict=True)
        return cls([by_id[id] for id in ids], cards, sketches)

    def postings(self, terms: Collection[str]) -> dict[str, np.ndarray]:
        return KEYWORDS.read(self.ranges, terms)

    def measure(self, slots: np.ndarray, query: np.ndarray) -> np.ndarray:
        slots = slots[np.isin(slots, self.sketches["slot"])]  # the others have no vector, or an earlier embedder's
        rows = execute_binary(
            """
            SELECT slot, %(side)s, inner_product(vector, %(query)b::halfvec)
            FROM unnest(%(ids)b::uuid[], %(slots)b::int[]) AS wanted (id, slot) JOIN library_passage USING (id)
            WHERE vector_dims(vector) = %(width)s
            """,
            {
                "ids": list(self._owners(slots)),
                "slots": slots.tolist(),
                "side": MAIN,
                "query": HalfVector(query),
                "width": len(query),
            },
        )
        return np.array(rows, self.MEASURE)

    def matching(self, wanted: Q) -> np.ndarray:
        """Which passages pass this filter. None passes an empty one."""
        marked = np.full(len(self), False)
        rows = Passage.objects.filter(wanted, document__in=self.ranges if wanted else ())
        marked[[self.ranges[id][number] for id, number in rows.values_list("document", "number")]] = True
        return marked

    def passages(self, slots: np.ndarray) -> list[Passage]:
        """In the same order, less any that was erased meanwhile."""
        owners = self._owners(slots)
        found = Passage.objects.defer("vector").in_bulk(owners)
        for id, passage in found.items():
            passage.document = owners[id]
        return [found[id] for id in owners if id in found]

    def _owners(self, slots: np.ndarray) -> dict[UUID, Document]:
        """The ids of the passages in these slots, each with its document."""
        places = np.searchsorted(self.edges, slots, side="right") - 1
        numbered = zip([self.documents[place] for place in places], (slots - self.edges[places]).tolist(), strict=True)
        return {document.passage_id(number): document for document, number in numbered}
