"""Storing a past conversation, or only the part of it that an earlier import did not have."""

from collections import Counter
from typing import Any
from uuid import UUID

from django.utils import timezone

from chat.conversations.services import PastMessage, conversation_create, conversation_load
from chat.imports.models import Addition
from chat.imports.records import ConversationRecord, SkipReason
from chat.imports.tally import Tally
from chat.models import Conversation, Membership, Message
from identities.models import Agent
from memory import blocks
from multimind.text import excerpt
from multimind.versions.models import Author
from multimind.versions.writing import Writer

CANDIDATES = 20  # how many conversations that open alike are compared


def conversation_store(tally: Tally, agent: Agent, record: ConversationRecord) -> list[Message]:
    """Stores what is new in the conversation, and returns those messages, which are the record's last ones."""
    user, keys = tally.user, _keys(tally, agent, record)
    conversation, start = _known_part(tally, record, keys)
    if start == len(keys):
        tally.skip(SkipReason.ALREADY, record.title)
        return []

    # A message without a time of its own takes that of the one before it.
    at = record.created_at or next(filter(None, (message.created_at for message in record.messages)), None)
    past = [PastMessage(m.role, m.shown, at := m.created_at or at) for m in record.messages]
    if not conversation:
        dated: dict[str, Any] = {"created_at": past[0].created_at} if past[0].created_at else {}
        conversation = conversation_create(user=user, agent=agent, title=excerpt(record.title, [], 199), **dated)
        tally.created["conversations"] += 1
        if record.working_context:
            _set_working_context(tally, conversation, record.working_context)

    added = conversation_load(user=user, conversation=conversation, messages=past[start:])
    idle_time_restart(conversation)
    tally.created["messages"] += len(added)
    for position, message in enumerate(added, start):
        place = {"conversation_id": conversation.pk, "source_id": message.source_id, "position": position}
        tally.add(Addition.Kind.MESSAGE, message.pk, agent.pk, key=keys[position], **place)
    return added


def idle_time_restart(conversation: Conversation) -> None:
    """Makes an expiry count from now, however old the imported messages are.

    A group is left alone, since the age of its memberships says who its host is.
    """
    Membership.objects.filter(conversation=conversation, conversation__group=False).update(created_at=timezone.now())


def _keys(tally: Tally, agent: Agent, record: ConversationRecord) -> list[UUID]:
    """What identifies each message: its source's ids or, without them, its place and its words."""
    first = record.messages[0]
    conversation = record.source_id or record.created_at or first.created_at or record.title
    return [
        tally.key(agent.pk, conversation, (record.source_id and m.source_id) or [position, m.role, m.content])
        for position, m in enumerate(record.messages)
    ]


def _known_part(tally: Tally, record: ConversationRecord, keys: list[UUID]) -> tuple[Conversation | None, int]:
    """The conversation that this one repeats or continues, and the place of its first new message.

    Turns erased from the middle stay erased, since only what follows the last known message is added.
    """
    hits = list(Addition.objects.filter(key__in=keys).values_list("conversation_id", "key"))
    for id, shared in Counter(id for id, _key in hits).most_common(CANDIDATES):
        imported = Addition.objects.filter(conversation_id=id, position__lt=len(keys))
        # Without ids, two conversations that open alike are the same only if they never differ.
        if record.source_id or imported.count() == shared:
            known = {key for other, key in hits if other == id}
            last = max(position for position, key in enumerate(keys) if key in known)
            return Conversation.objects.for_user(tally.user).filter(id=str(id)).first(), last + 1
    return None, 0


def _set_working_context(tally: Tally, conversation: Conversation, content: str) -> None:
    name, by = "working_context", Writer(tally.user, Author.IMPORT)
    if len(content) > blocks.LIMITS[name]:
        tally.skip(SkipReason.REFUSED, name)
        return
    revision = blocks.block_set(
        by=by, agent=conversation.agent, name=name, content=content, conversation_id=conversation.pk
    )
    tally.revised(revision, conversation.agent_id, blocks=1)
