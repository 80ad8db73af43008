"""Finding a whole subject. The inner ring holds its words, and the outer ring is what is linked to it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from uuid import UUID

from chat.forgetting import check, words
from chat.forgetting.findings import Finding, Findings, Key, found_in_stores, placed
from chat.models import Message
from memory.subjects.leads import leads as memory_leads
from memory.subjects.reasons import Lead, MatchReason
from multimind.accounts.models import User
from multimind.database.ids import holds_any, one_of
from multimind.privacy import topics
from multimind.privacy.scopes import EVENT
from multimind.privacy.topics import Lookup, Topic

MAX_NEIGHBOURS = 100
MAX_REPLIES, REPLIES_READ = 50, 2000


def search(
    user: User, topic: Topic, *, weaker: bool = True, related: bool = True, ticked: Sequence[Key] | None = None
) -> Findings:
    """The inner ring, then whatever else is `ticked`, then the outer ring, best first.

    The outer ring is sought from the ticks, which until the person has chosen are the inner ring.
    """
    found = words.search(user, topic, weaker=weaker)
    inner, weak = [match for match in found if not match.weak], [match for match in found if match.weak]
    ticked = [match.key for match in inner] if ticked is None else ticked
    listed, chosen = {match.key for match in inner}, {id for _kind, id in ticked}
    kept = [
        _because(MatchReason.TICKED, each)
        for each in _by_key(user, topic, [key for key in ticked if key not in listed])
    ]
    listed.update(ticked)

    outer = _outer_ring(user, topic, chosen) if related else []
    by_words = {match.key: match for match in reversed(weak)}  # a turn wins over its remembered copy
    outer = [by_words.get(match.key, match) for match in outer]
    offered = {match.key for match in outer}
    outer += [match for match in weak if match.key not in offered]
    matches = [*inner, *kept, *(match for match in outer if match.key not in listed)]
    return Findings(placed(user, matches), topic, found.capped, ticked)


def still_sent(user: User, topic: Topic) -> Findings:
    """What the person's agents would be sent if asked about the topic now. It need not all be about the topic."""
    topic = replace(topic, agent_id=None)
    ids = list(check.still_sent(user, topic))
    matches = [_because(MatchReason.SENT, match) for match in _by_id(user, topic, ids)]
    return Findings(placed(user, matches), topic, capped=False)


def look_up(user: User, topic: Topic, keys: Sequence[Key]) -> list[Finding]:
    """Those of these items that are the person's own, as a search for the topic shows them."""
    return placed(user, _by_key(user, topic, keys))


def _outer_ring(user: User, topic: Topic, ticked: Collection[UUID]) -> list[Finding]:
    in_memory = list(memory_leads(user, topic, ticked))
    leads = [*in_memory, *_conversation_leads(user, ticked, in_memory)]
    reasons = {lead.id: lead.reason for lead in reversed(leads)}
    return [_because(reasons[match.id], match) for match in _by_id(user, topic, [lead.id for lead in leads])]


def _by_key(user: User, topic: Topic, keys: Sequence[Key]) -> list[Finding]:
    wanted = set(keys)
    return [match for match in _by_id(user, topic, [id for _kind, id in keys]) if match.key in wanted]


def _by_id(user: User, topic: Topic, ids: Sequence[UUID]) -> list[Finding]:
    """Looks up these ids, in their order. The stores' own searches do it, so someone else's id gives nothing."""
    ranks = {id: rank for rank, id in enumerate(dict.fromkeys(ids))}
    unique, step = list(ranks), topics.MAX_MATCHES_PER_KIND
    lookups = (Lookup(topic.words, topic.agent_id, ids=unique[at : at + step]) for at in range(0, len(unique), step))
    matches = [match for lookup in lookups for match in found_in_stores(user, lookup)]
    return sorted((m for m in matches if m.id in ranks and m.kind != EVENT), key=lambda match: ranks[match.id])


def _because(reason: MatchReason, match: Finding) -> Finding:
    return replace(match, weak=True, reason=reason)


def _conversation_leads(user: User, ticked: Collection[UUID], found: Sequence[Lead]) -> Iterator[Lead]:
    """The turns beside the ticked ones, and the replies that recalled the subject. Neither need be in memory."""
    yield from (Lead(id, MatchReason.NEIGHBOUR) for id in _neighbours(user, set(ticked))[:MAX_NEIGHBOURS])
    weights = {lead.id: 1 / rank for rank, lead in reversed(list(enumerate(found, 2)))} | dict.fromkeys(ticked, 1.0)
    yield from (Lead(id, MatchReason.RECALLED) for id in _recalling(user, weights)[:MAX_REPLIES])


def _neighbours(user: User, ticked: set[UUID]) -> list[UUID]:
    """The person's turns just after these, and then those just before, on any branch."""
    messages = Message.objects.filter(one_of("source", ticked), user=user).order_by("-created_at")
    links = list(messages.values_list("pk", "parent"))
    own = Message.objects.filter(user=user).order_by("-created_at").values_list("source", flat=True)
    after = own.filter(one_of("parent", (id for id, _parent in links)))
    before = own.filter(one_of("pk", (parent for _id, parent in links if parent)))
    return [id for id in dict.fromkeys([*after, *before]) if id not in ticked]


def _recalling(user: User, weights: dict[UUID, float]) -> list[UUID]:
    """The other turns whose replies recalled any of these. One that recalled more, or weightier ones, comes first."""
    if not weights:
        return []
    replies = Message.objects.filter(holds_any("recalled", weights), user=user).order_by("-created_at")
    scores = {
        source_id: sum(weights.get(id, 0) for id in recalled)
        for source_id, recalled in replies.values_list("source", "recalled")[:REPLIES_READ]
        if source_id not in weights
    }
    return sorted(scores, key=lambda id: -scores[id])
