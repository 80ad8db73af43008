"""The message tree. Whoever changes it holds the conversation's row."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils import timezone

from chat.models import Conversation, Message


def hold(conversation: Conversation) -> None:
    """Locks the conversation until the transaction ends, and moves it to the top of the list."""
    if not Conversation.objects.filter(pk=conversation.pk).update(updated_at=timezone.now()):
        raise Http404


def leaf(conversation: Conversation) -> Message | None:
    return conversation.messages.branch().last()


def child(conversation: Conversation, parent: Message | None, **fields: Any) -> Message:
    """An unsaved message below `parent`."""
    return Message(conversation=conversation, parent=parent, position=parent.position + 1 if parent else 0, **fields)


def cut_after(conversation: Conversation, fork: Message | None) -> set[UUID]:
    """Ends the current branch at `fork`. Returns the turns whose messages left it."""
    leaving = conversation.messages.filter(current=True, position__gt=fork.position if fork else -1)
    turns = set(leaving.values_list("source", flat=True))
    leaving.update(current=False, left_at=timezone.now())
    return turns


def cut_before(message: Message) -> tuple[Message | None, set[UUID]]:
    """Ends the current branch at the message's parent. Returns that, and the turns that joined or left the branch."""
    # An erasure may have moved or taken the message since it was read.
    now = get_object_or_404(Message.objects.select_related("parent"), pk=message.pk)
    moved = set() if now.current else make_current(message.conversation, now.pk)
    return now.parent, moved | cut_after(message.conversation, now.parent)


def make_current(conversation: Conversation, message_id: UUID | None) -> set[UUID]:
    """Makes the branch run through this message, and on from there as it was last shown.

    Returns the turns that joined or left it.
    """
    tree = conversation.messages.only("conversation", "parent", "source", "current", "left_at", "created_at").in_bulk()
    by_last_shown = sorted(tree.values(), key=lambda m: (m.current, m.left_at or m.created_at))
    last_shown_child = {m.parent_id: m.id for m in by_last_shown}
    path, at = set(), message_id
    while at:
        path.add(at)
        at = tree[at].parent_id
    at = message_id
    while at := last_shown_child.get(at):
        path.add(at)

    moved = [message for message in tree.values() if message.current != (message.id in path)]
    Message.objects.filter(pk__in=[m.id for m in moved if m.current]).update(current=False, left_at=timezone.now())
    Message.objects.filter(pk__in=[m.id for m in moved if not m.current]).update(current=True)
    return {message.source_id for message in moved}


def ancestors(message: Message, since_position: int) -> list[Message]:
    """The messages above this one on its own branch, current or not, oldest first."""
    earlier = Message.objects.filter(
        conversation=message.conversation_id, position__gte=since_position, position__lt=message.position
    )
    by_id, path = earlier.defer("sent").select_related("user").in_bulk(), []
    while message.parent_id in by_id:
        path.append(message := by_id[message.parent_id])
    return path[::-1]


def siblings(messages: Iterable[Message]) -> dict[UUID, list[UUID]]:
    """For each of one conversation's messages, its alternatives and itself, oldest first."""
    messages = list(messages)
    if not messages:
        return {}
    parents = Q(parent__in=[message.parent_id for message in messages if message.parent_id])
    if any(message.parent_id is None for message in messages):
        parents |= Q(conversation=messages[0].conversation_id, parent=None)
    families: dict[UUID | None, list[UUID]] = defaultdict(list)
    for id, parent_id in Message.objects.filter(parents).order_by("created_at").values_list("id", "parent"):
        families[parent_id].append(id)
    return {message.id: families[message.parent_id] for message in messages}


def splice_out(messages: QuerySet[Message]) -> None:
    """Hangs the children of messages that are about to go under their nearest ancestor that stays."""
    going = dict(messages.values_list("id", "parent"))
    children = Message.objects.filter(parent__in=messages).only("parent")
    orphans = [message for message in children if message.id not in going]
    for orphan in orphans:
        while orphan.parent_id in going:
            orphan.parent_id = going[orphan.parent_id]
    Message.objects.bulk_update(orphans, ["parent"], batch_size=1000)
