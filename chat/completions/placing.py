"""Where a client's turn is stored. The protocol has no ids, so a conversation is known by the turn that it repeats."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from uuid import UUID, uuid4

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from chat.conversations import branches
from chat.conversations.context import TurnContext
from chat.conversations.following import branch_changed
from chat.conversations.kept_local import answering_again
from chat.conversations.services import conversation_create
from chat.models import ChatRole, Conversation, Message
from chat.prompt.history import Line
from chat.turn.messages import blank_reply, messages_add
from identities.models import Agent
from multimind.accounts.models import User
from multimind.llm.thinking import CLOSE

RECENT_CONVERSATIONS = 50
MAX_CANDIDATES = 20
# The same opening words are a regenerate for this long, and after that a new conversation.
REGENERATE_WITHIN = timedelta(minutes=30)


@dataclass(frozen=True)
class Placement:
    """A turn goes below `parent`: a reply that it follows, or its own message, if that is answered again."""

    conversation: Conversation  # unsaved, for a new one
    parent: Message | None = None

    def with_rows(self, history: Sequence[Line]) -> list[Line]:
        """The client's history, in which the last lines know their stored messages as far back as they agree."""
        lines = list(history)
        rows = self.conversation.messages.branch().filter(position__lt=self._position).reverse()[: len(lines)]
        for place, row in zip(reversed(range(len(lines))), rows if self.parent else (), strict=False):
            if row.content.strip() != _words(lines[place]):
                break
            lines[place] = replace(lines[place], row=row)
        return lines

    def replaced_turns(self) -> set[UUID]:
        later = self.conversation.messages.branch().filter(position__gte=self._position)
        return set(later.values_list("source", flat=True)) if self.parent else set()

    def add_turn(self, context: TurnContext, said: str, reply_id: UUID) -> Message:
        """Stores the turn here, on a new branch if need be, and returns its blank reply."""
        user, conversation = context.user, self.conversation
        if not self.parent:
            conversation_create(user=user, agent=context.agent, origin=conversation.origin, id=conversation.pk)
            return messages_add(context, None, said, id=uuid4(), reply_id=reply_id)
        branches.hold(conversation)
        parent = get_object_or_404(Message, pk=self.parent.pk)
        moved = set() if parent.current else branches.make_current(conversation, parent.pk)
        if moved := moved | branches.cut_after(conversation, parent):
            branch_changed(user, conversation, moved)
        if parent.role == ChatRole.ASSISTANT:
            return messages_add(context, parent, said, id=uuid4(), reply_id=reply_id)
        answering_again(context, parent)
        reply = blank_reply(context, parent, parent.source_id, id=reply_id)
        reply.save()
        return reply

    @property
    def _position(self) -> int:
        """The position of the turn's message."""
        return self.parent.position + (self.parent.role == ChatRole.ASSISTANT) if self.parent else 0


def placement_for(user: User, agent: Agent, history: Sequence[Line], newest: Line) -> Placement:
    """Continues, regenerates or edits the last turn of one of the client's conversations, or else starts another."""
    own = Conversation.objects.for_user(user).filter(agent=agent, origin=Conversation.Origin.API)
    recent = Message.objects.filter(conversation__in=own.values("pk")[:RECENT_CONVERSATIONS])
    recent = recent.select_related("conversation__agent", "parent").order_by("-created_at")
    replied = _last_reply(recent, history, _words(newest))
    if replied:
        asked = _saying(recent.filter(parent=replied), ChatRole.USER, _words(newest))
    else:
        openings = recent.filter(parent=None, created_at__gt=timezone.now() - REGENERATE_WITHIN)
        asked = _saying(openings, ChatRole.USER, _words(newest))
    parent = next(iter(asked), replied)
    if parent and _loses_little(parent):
        return Placement(parent.conversation, parent)
    return Placement(Conversation(agent=agent, origin=Conversation.Origin.API))


def _last_reply(messages: QuerySet[Message], history: Sequence[Line], asking: str) -> Message | None:
    """The stored reply of the history's last turn.

    Where several chats end alike, it is one that has been asked this already, or else one that nothing follows.
    """
    said, replied = (next((_words(line) for line in reversed(history) if line.role == role), "") for role in ChatRole)
    found = [m for m in _saying(messages, ChatRole.ASSISTANT, replied) if m.parent and m.parent.content.strip() == said]
    if len(found) < 2:
        return next(iter(found), None)
    asked = {message.parent_id for message in _saying(messages.filter(parent__in=found), ChatRole.USER, asking)}
    followed = set(messages.filter(parent__in=found).values_list("parent", flat=True))
    return min(found, key=lambda reply: (reply.pk not in asked, reply.pk in followed))


def _saying(messages: QuerySet[Message], role: str, words: str) -> list[Message]:
    found = messages.filter(role=role, content__contains=words)[:MAX_CANDIDATES] if words else ()
    return [message for message in found if message.content.strip() == words]


def _loses_little(parent: Message) -> bool:
    """Whether a turn below this message replaces at most one other, which it repeats or edits.

    Two chats that open alike look like one that was regenerated. Once both versions go on, they are two.
    """
    later = parent.conversation.messages.branch().filter(position__gt=parent.position)
    return later.order_by().values("source").distinct()[:2].count() < (2 if parent.current else 1)


def _words(line: Line) -> str:
    """A line's text, less any reasoning that the client was sent as part of a reply."""
    return (line.part.text.rpartition(CLOSE)[2] if line.role == ChatRole.ASSISTANT else line.part.text).strip()
