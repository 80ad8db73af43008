"""Finding the passages that bear on a message."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from django.utils import timezone

from chat.library.catalogue import PassageCatalogue
from chat.library.models import Document, Passage
from chat.library.places import on_named_pages, opening_named_clauses
from identities.models import Agent
from memory.embedding import embed_query, embedder_for
from memory.index.search import Search
from memory.recall import phrases
from memory.recall.query import Query
from multimind.accounts.models import User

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
    places = on_named_pages(message, documents) | opening_named_clauses(f"- {query.text}")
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
