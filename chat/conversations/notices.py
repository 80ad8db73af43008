"""Notices of profile changes. They are worked out from the versions stamped on messages, and never stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from uuid import UUID, uuid5

from chat.conversations.context import TurnContext
from chat.models import Message
from identities.profiles.changes import Change, ProfileHistory
from identities.profiles.visible import profiles_with


@dataclass(frozen=True)
class Notice:
    """A change to the profile. It is shaped like a message, so that the two can be listed together."""

    id: UUID
    created_at: datetime
    changes: list[Change]

    role = "system"
    status = Message.Status.COMPLETE

    @property
    def content(self) -> str:
        return " ".join(map(str, self.changes))


def notices_before(context: TurnContext, messages: Sequence[Message]) -> dict[UUID, Notice]:
    """For a stretch of one branch, the notice that goes before each message that has one."""
    stamped = [(message, message.versions) for message in messages if message.versions]
    steps = [(before, after) for before, after in pairwise(stamped) if before[1] != after[1]]
    if not steps:
        return {}
    history = ProfileHistory(*profiles_with(context.user, context.agent), [at for _message, at in stamped])
    notices = {}
    for (earlier, then), (message, now) in steps:
        if changes := history.changes(then, now, except_from=earlier.source_id):
            notices[message.id] = Notice(uuid5(message.id, "notice"), message.created_at, changes)
    return notices


def notices_in(context: TurnContext, messages: list[Message]) -> dict[UUID, Notice]:
    """The same for a stretch of the current branch, whose first message may have one too."""
    if not messages:
        return {}
    earlier = context.conversation.messages.branch().filter(position__lt=messages[0].position)
    return notices_before(context, [*earlier.exclude(versions=None).reverse()[:1], *messages])


def stamp(context: TurnContext) -> list[int] | None:
    """The versions in force now. Groups carry none, since a member's changes are nobody else's business."""
    if context.conversation.group:
        return None
    return [context.texts.own.number, context.texts.shared.number]


def coming_notice(context: TurnContext) -> Notice | None:
    """The notice that the person's next message will bring."""
    last = context.conversation.messages.branch().exclude(versions=None).last()
    coming = Message(versions=stamp(context))
    return notices_before(context, [last, coming]).get(coming.id) if last else None
