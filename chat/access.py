"""Finding a person's conversations and messages. Anyone else's are not found."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from chat.models import Conversation, Message, ToolCall
from chat.tools.actions import calls_of
from multimind.compiled import compiled_first


def own_conversation(user: Any, id: UUID) -> Conversation:
    if not (found := _own_conversation(user, id)):
        raise Http404
    return found


@compiled_first
def _own_conversation(user: Any, id: UUID) -> QuerySet[Conversation]:
    return Conversation.objects.for_user(user).select_related("agent").filter(pk=id).order_by()


def visible_message(user: Any, id: UUID) -> Message:
    return get_object_or_404(Message.objects.visible_to(user).select_related("conversation__agent"), pk=id)


def own_message(user: Any, id: UUID) -> Message:
    """Of one of the person's own turns."""
    return get_object_or_404(Message.objects.of_author(user).select_related("conversation__agent"), pk=id)


def own_call(user: Any, id: UUID) -> ToolCall:
    return get_object_or_404(calls_of(user).select_related("message__conversation__agent"), pk=id)
