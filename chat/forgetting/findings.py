"""What a search for a subject gives, and the conversations that it sits in."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, Q
from django.db.models.functions import Left

from chat.models import Attachment, ChatRole, Conversation, Message, Summary
from memory.subjects.reasons import MatchReason
from multimind.accounts.models import User
from multimind.database.ids import one_of
from multimind.privacy import topics
from multimind.privacy.registry import Match
from multimind.privacy.scopes import EVENT, TURN, Scope
from multimind.privacy.topics import Topic
from multimind.text import excerpt

# The kind and the id of something that a person can pick.
Key = tuple[str, UUID]

REPLY_CHARACTERS = 160


@dataclass(frozen=True)
class MatchedConversation:
    """A conversation, as one person knows it."""

    id: UUID
    title: str
    turns: int  # that person's
    group: bool


@dataclass(frozen=True)
class Finding(Match):
    """A match, with why it is offered and where it sits."""

    weak: bool = False  # it lacks some or all of the topic's words
    reason: MatchReason = MatchReason.WORDS
    conversation: MatchedConversation | None = None
    position: int = 0  # of a turn there
    reply: str = ""  # how a turn's reply begins
    pictures: Sequence[UUID] = ()  # a turn's attachments

    @property
    def key(self) -> Key:
        return key_of(self.kind, self.id)


def key_of(kind: str, id: UUID) -> Key:
    """What a match is picked by. A turn and its remembered copy share one key."""
    return TURN if kind == EVENT else kind, id


class Findings(list[Finding]):
    """A search's matches. It is `capped` when older ones were left out."""

    def __init__(self, matches: Iterable[Finding], topic: Topic, capped: bool, ticked: Sequence[Key] = ()) -> None:
        super().__init__(matches)
        self.topic, self.capped, self.ticked = topic, capped, ticked


def found_in_stores(user: User, topic: Topic) -> list[Finding]:
    return [Finding(**vars(match)) for match in topics.matches(user, topic)]


def placed(user: User, matches: Sequence[Finding]) -> list[Finding]:
    """The matches with their conversations, and turns also with their pictures and the start of their replies."""
    ids = {match.id for match in matches}
    messages = Message.objects.filter(one_of("source", ids), user=user)
    rows = messages.values_list("source", "conversation", "position")
    homes, positions = {id: home for id, home, _position in rows}, {id: position for id, _home, position in rows}
    homes.update(Attachment.objects.filter(one_of("pk", ids)).values_list("pk", "message__conversation"))
    homes.update(Summary.objects.filter(one_of("pk", ids)).values_list("pk", "conversation"))
    homes.update(Conversation.objects.filter(one_of("pk", ids)).values_list("pk", "pk"))  # titles
    conversations = _conversations(user, set(homes.values()))

    replies = messages.filter(role=ChatRole.ASSISTANT).order_by("current", "created_at")
    openings = dict(replies.values_list("source", Left("content", 2 * REPLY_CHARACTERS)))
    pictures = defaultdict(list)
    shown = Attachment.objects.filter(message__in=messages, media_type__startswith="image/")
    for source_id, id in shown.values_list("message__source", "pk"):
        pictures[source_id].append(id)

    def with_place(match: Finding) -> Finding:
        match = replace(match, conversation=conversations.get(homes[match.id]))
        if match.kind != TURN:
            return match
        reply = excerpt(openings.get(match.id, ""), [], REPLY_CHARACTERS)
        if match.text.startswith(reply.removesuffix("…")):  # the mention is in the reply itself
            reply = ""
        return replace(match, position=positions[match.id], reply=reply, pictures=pictures[match.id])

    return [with_place(match) if match.id in homes else match for match in matches]


def _conversations(user: User, ids: Collection[UUID]) -> dict[UUID, MatchedConversation]:
    """A former member no longer knows a group's title."""
    conversations = Conversation.objects.filter(one_of("pk", ids))
    titles = dict(conversations.filter(memberships__user=user).values_list("pk", "title"))
    own = Message.objects.filter(one_of("conversation", ids), user=user).values_list("conversation")
    turns = dict(own.annotate(Count("source", distinct=True)))
    groups = conversations.values_list("pk", "group")
    return {id: MatchedConversation(id, titles.get(id, ""), turns.get(id, 0), group) for id, group in groups}


def turns_in(user: User, conversation_ids: Collection[UUID]) -> list[UUID]:
    own = Message.objects.filter(user=user, conversation__in=conversation_ids)
    return list(own.values_list("source", flat=True).distinct())


def emptied(scope: Scope) -> list[MatchedConversation]:
    """The person's private conversations that the scope would leave without a message."""
    going = Q(source__in=scope.erased_turns)
    staying = Message.objects.filter(conversation=OuterRef("pk")).exclude(going)
    touched = Conversation.objects.filter(pk__in=Message.objects.filter(going).values("conversation"), group=False)
    return list(
        _conversations(scope.user, list(touched.exclude(Exists(staying)).values_list("pk", flat=True))).values()
    )
