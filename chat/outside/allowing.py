"""Taking back a person's leave for an agent to use a tool in a conversation without asking."""

from collections.abc import Collection

from django.db.models import QuerySet

from chat.conversations.context import TurnContext
from chat.models import Membership
from multimind.database.locks import writing


def tools_withdraw(*, context: TurnContext, tools: Collection[str]) -> None:
    """Makes these tools ask again in one conversation."""
    with writing(context.user.pk):
        withdraw_from(context.conversation.memberships.filter(user=context.user), tools)


def withdraw_from(memberships: QuerySet[Membership], tools: Collection[str]) -> None:
    for membership in memberships.filter(allowed_tools__overlap=list(tools)).select_for_update(of=["self"]):
        membership.allowed_tools = [tool for tool in membership.allowed_tools if tool not in tools]
        membership.save(update_fields=["allowed_tools"])
