"""Finding a person's conversations and messages. Anyone else's are not found."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.http import Http404
from django.shortcuts import get_object_or_404

from chat.callers.actions import calls_of
from chat.conversations.context import TurnContext
from chat.models import Conversation, Folder, Message, ToolCall
from chat.reminders.models import Reminder
from chat.turn.stock import WITH_STOCK


def own_conversation(user: Any, id: UUID) -> Conversation:
    return get_object_or_404(Conversation.objects.for_user(user).select_related("agent"), pk=id)


def own_context(user: Any, id: UUID, model_id: UUID | None = None) -> TurnContext:
    """The context of a turn that starts now, by the given model if any. Its `may_have` holds for that turn alone."""
    membership = get_object_or_404(WITH_STOCK, user=user.pk, conversation=id)
    membership.user = user
    return TurnContext.of_member(membership, model_id)


def own_conversations(user: Any, ids: Collection[UUID]) -> list[Conversation]:
    """All of these conversations, or none."""
    found = list(Conversation.objects.for_user(user).filter(pk__in=ids).select_related("agent"))
    if len(found) < len(set(ids)):
        raise Http404
    return found


def own_folder(user: Any, id: UUID) -> Folder:
    return get_object_or_404(Folder, user=user, pk=id)


def visible_message(user: Any, id: UUID) -> Message:
    return get_object_or_404(Message.objects.visible_to(user).select_related("conversation__agent"), pk=id)


def own_message(user: Any, id: UUID) -> Message:
    """A message or reply of one of the person's own turns."""
    return get_object_or_404(Message.objects.of_author(user).select_related("conversation__agent"), pk=id)


def own_call(user: Any, id: UUID) -> ToolCall:
    return get_object_or_404(calls_of(user).select_related("message__conversation__agent"), pk=id)


def own_reminder(user: Any, id: UUID) -> Reminder:
    return get_object_or_404(Reminder.objects.for_user(user), pk=id)
