"""What stands under a reply: the sources that it was given, and the loans that the site suggests to its author."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from uuid import UUID

from chat.conversations.citations import CITED, Citation
from chat.library.reading import IN_FILE, PASSAGE, passages_cited
from chat.models import Message
from chat.prompt.outside import WEB, pages_cited
from memory.facts.lending import open_offers
from memory.index.terms import is_telling, terms
from multimind.accounts.models import User

# Given a person and ids, each returns the citations of those that still exist and that the person may read.
_READERS = {PASSAGE: passages_cited, IN_FILE: passages_cited, WEB: pages_cited}


def add_footnotes(user: User, messages: Sequence[Message]) -> None:
    """Gives messages from `transcript` their `citations`, and the facts that their agent `could_borrow`.

    It costs a query for each kind cited, and one if there are offers. Most messages have neither.
    """
    refs = {m: [(ref["kind"], UUID(ref[CITED])) for ref in getattr(m, "cited_parts", [])] for m in messages}
    wanted = defaultdict(set)
    for kind, id in (ref for each in refs.values() for ref in each):
        wanted[kind].add(id)
    found = {(kind, citation.id): citation for kind, ids in wanted.items() for citation in _READERS[kind](user, ids)}
    with_offers = [message.pk for message in messages if getattr(message, "has_offers", False)]
    offers = open_offers(user, with_offers) if with_offers else {}
    for message, own in refs.items():
        message.citations = _used_first(message, {found[ref].id: found[ref] for ref in own if ref in found})
        message.could_borrow = offers.get(message.pk, [])


def _used_first(reply: Message, given: dict[UUID, Citation]) -> list[Citation]:
    """By the words that the reply shares with each and with few of the others, and otherwise in the order sent."""
    said = set(filter(is_telling, terms(reply.content))) if len(given) > 1 else set()
    shared = {id: said and said.intersection(terms(each.text or each.excerpt)) for id, each in given.items()}
    counts = Counter(term for each in shared.values() for term in each)
    return sorted(given.values(), key=lambda each: -sum(1 / counts[term] for term in sorted(shared[each.id])))
