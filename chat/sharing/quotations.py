"""Passing a question or a reply to another agent.

A quotation is an attachment that points to the message which it repeats. So the model gets it fenced, it never becomes
a fact, and Postgres refuses an erasure that would leave it behind.
"""

from collections.abc import Sequence
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from chat.callers.turns import conversation_begin
from chat.conversations.context import TurnContext
from chat.conversations.kept_local import is_kept_local, outside_provider
from chat.models import Attachment, ChatRole, Conversation, Message, StoredFile
from chat.sharing.links import finished_messages
from identities.models import Agent
from multimind.accounts.models import User
from multimind.database.locks import writing
from multimind.outbound.envelope import KeptLocal


def other_agents(user: User, message: Message) -> QuerySet[Agent]:
    return Agent.objects.usable_by(user).exclude(pk=message.conversation.agent_id).order_by("name", "created_at")


def question_of(reply: Message) -> Message | None:
    """The person's message that this one answers, if it has any text."""
    if reply.role == ChatRole.USER or reply.is_reminder or not reply.parent_id:
        return None
    asked = Message.objects.filter(pk=reply.parent_id, source=reply.source_id, role=ChatRole.USER, content__regex=r"\S")
    return asked.first()


def agent_ask(
    *, user: User, message: Message, agent_id: UUID, content: str = "", with_question: bool = False, key: str = ""
) -> Conversation:
    """Starts a conversation with another agent, whose first message quotes this one. `content` goes with it."""
    with writing(user.pk):
        if not (agent := other_agents(user, message).filter(pk=agent_id).first()):
            raise ValidationError({"agent": _("Choose another of your agents.")})
        question = question_of(message) if with_question else None
        quoted = finished_messages(user, [each.pk for each in (question, message) if each])
        context = TurnContext(user, Conversation(agent=agent))
        if is_kept_local(quoted[-1].source) and (provider := outside_provider(context)):
            raise KeptLocal(provider)
        return conversation_begin(user=user, agent=agent, content=content, files=_quoting(quoted), key=key)


def _quoting(messages: Sequence[Message]) -> list[Attachment]:
    """The names are sent too, so they do not say which agent was spoken to."""
    names = {ChatRole.USER.value: _("Quoted question"), ChatRole.ASSISTANT.value: _("Quoted reply")}
    return [
        Attachment(
            name=names[message.role],
            media_type="text/plain",
            file=StoredFile(data=message.content.encode()),
            text=message.content,
            quoted=message,
        )
        for message in messages
    ]
