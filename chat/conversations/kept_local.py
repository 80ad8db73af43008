"""Turns that are kept local: answering one again, and releasing them."""

from collections.abc import Collection
from contextlib import suppress
from uuid import UUID

from django.db.models import QuerySet

from chat.conversations.context import TurnContext
from chat.models import Message
from identities.models import Agent, AgentSettings
from memory.models import Fact
from multimind.accounts.models import User
from multimind.database.choices import lasting
from multimind.database.locks import writing
from multimind.llm.errors import ModelError
from multimind.outbound.envelope import KeptLocal
from multimind.privacy.models import Source


def outside_provider(context: TurnContext) -> str:
    """The name of the provider that would answer, unless that is local or there is none."""
    with suppress(ModelError):
        return "" if context.stays_local else context.target.provider
    return ""


def is_kept_local(turn: Source) -> bool:
    """Whether its words must not be passed on: by its own mark, a fact's that quotes it, or its agent's switch."""
    local_only = AgentSettings.objects.filter(user=turn.user_id, agent=turn.agent_id, local_only=True)
    quoting = Fact.objects.filter(turn=turn.pk, kept_local=True)
    return turn.kept_local or local_only.exists() or quoting.exists()


def check_may_leave(context: TurnContext, message: Message) -> None:
    """Refuses to send a message's turn to an outside provider while it is kept local."""
    if (provider := outside_provider(context)) and Source.objects.filter(
        pk=message.source_id, kept_local=True
    ).exists():
        raise KeptLocal(provider)


def answering_again(context: TurnContext, message: Message) -> None:
    """Readies a message's turn for more words from a model. A local one may repeat anything, so the turn then stays."""
    check_may_leave(context, message)
    if context.stays_local and Source.objects.filter(pk=message.source_id, kept_local=False).exists():
        _turn_keep_local(person_id=context.user.pk, source_id=message.source_id)


@lasting("turn_kept_local")
def _turn_keep_local(*, person_id: UUID, source_id: UUID) -> None:
    Source.objects.filter(pk=source_id).update(kept_local=True)


def local_turns(user: User, agent: Agent) -> QuerySet[Source]:
    return Source.objects.filter(user=user, agent_id=agent.pk, kept_local=True)


def turns_release(*, user: User, agent: Agent, ids: Collection[UUID] | None = None) -> int:
    """Lets outside providers be sent these turns, or all with this agent, and what came from them. Returns how many."""
    turns = local_turns(user, agent)
    with writing(user.pk):
        return (turns if ids is None else turns.filter(pk__in=ids)).update(kept_local=False)


def has_left_local(context: TurnContext) -> bool:
    """For an outside model that the person did not choose here: whether their last turn stayed local."""
    conversation = context.conversation
    if conversation.model_id:
        return False
    turns = Source.objects.filter(user=context.user, agent_id=context.agent.pk)
    if not conversation._state.adding:
        turns = turns.filter(pk__in=conversation.messages.values("source"))
    return bool(turns.order_by("created_at").values_list("kept_local", flat=True).last())
