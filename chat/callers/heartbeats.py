"""Agents that look over `HEARTBEAT.md` now and then, and write to a person who has opted in."""

from collections.abc import Collection
from datetime import datetime, timedelta
from functools import partial
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from chat.conversations import branches
from chat.conversations.context import TurnContext
from chat.conversations.services import conversation_create
from chat.models import ChatRole, Conversation, Membership, Message
from chat.prompt import dialogue
from chat.prompt.build import Materials
from chat.prompt.history import Line
from chat.prompt.parts import Part
from chat.tools.calls import Access
from chat.turn.follow import wait_on, watch
from chat.turn.messages import blank_reply
from chat.turn.state import TurnRequest
from chat.turn.steps import turn_start
from identities.agents import paths
from identities.agents.files import file_at
from identities.models import AgentSettings
from memory.recall.lookup import Recalled, look_up
from multimind.accounts.models import User
from multimind.llm.priority import Busy
from multimind.outbound.models import Purpose

INTERVAL = timedelta(hours=4)
RECENT_TURNS = 10
SILENCE = "HEARTBEAT_OK"

_REQUEST = (
    "[This is a scheduled review, not a message from the person. Go through your tasks below. If one gives you "
    "something worth saying now that you have not said before, write the person a short message, in the language "
    f"that they use. Otherwise answer only {SILENCE}.]"
)


def is_quiet(user: User, now: datetime) -> bool:
    time, start, end = now.astimezone(user.zone).time(), user.quiet_from, user.quiet_until
    return start <= time < end if start <= end else time >= start or time < end


def opted_in() -> QuerySet[AgentSettings]:
    return AgentSettings.objects.select_related("user", "agent").filter(
        heartbeat_enabled=True,
        user__is_active=True,
        user__locked=False,
        agent__files__path=paths.HEARTBEAT,
        agent__files__deleted=False,
    )


def take_due() -> list[AgentSettings]:
    """The people and agents whose review is due, marked as reviewed."""
    now = timezone.now()
    waited = opted_in().filter(Q(last_heartbeat_at=None) | Q(last_heartbeat_at__lt=now - INTERVAL))
    due = [each for each in waited if each.agent.is_usable_by(each.user) and not is_quiet(each.user, now)]
    AgentSettings.objects.filter(pk__in=[each.pk for each in due]).update(last_heartbeat_at=now)
    return due


def review(agent_settings: AgentSettings) -> None:
    """Has the agent go through its tasks, unless its last message is unread or the person's quiet hours have begun.

    Raises `Busy` if a local model is needed for someone's reply.
    """
    user, agent, origin = agent_settings.user, agent_settings.agent, Conversation.Origin.HEARTBEAT
    standing = Conversation.objects.for_user(user).filter(agent=agent, origin=origin)
    if is_quiet(user, timezone.now()) or Membership.objects.filter(conversation__in=standing, unread=True).exists():
        return
    context = TurnContext(user, standing.first() or Conversation(agent=agent, origin=origin))
    turn = turn_start(
        TurnRequest(
            context=context,
            read_dialogue=partial(_dialogue, context),
            add_reply=partial(_add_reply, context),
            is_worth_keeping=lambda text: bool(text.strip()) and SILENCE not in text,
            writes_digests=False,
            recall=_recall_recent,
            agent_tools=Access.NONE,
            purpose=Purpose.HEARTBEAT,
        )
    )
    wait_on(watch(turn.live))
    if turn.outcome.gave_way:
        raise Busy


def _dialogue(context: TurnContext) -> dialogue.Dialogue:
    tasks = file_at(context.agent, paths.HEARTBEAT).current
    request = Part("file", f"{_REQUEST}\n\n{tasks.text}", {"revision": str(tasks.id)}, rows=tasks.entries)
    return dialogue.unprompted(context, Line(ChatRole.USER, request))


def _recall_recent(context: TurnContext, materials: Materials, skip: Collection[UUID]) -> list[Recalled]:
    return look_up(context.user, context.agent, "", limit=RECENT_TURNS)


def _add_reply(context: TurnContext, id: UUID) -> Message:
    user, agent, conversation = context.user, context.agent, context.conversation
    if conversation._state.adding:
        title = _("Messages from %(name)s") % {"name": agent.name}
        conversation_create(user=user, agent=agent, title=title, origin=conversation.origin, id=conversation.pk)
    branches.hold(conversation)
    source = context.new_source()
    source.save()
    reply = blank_reply(context, branches.leaf(conversation), source.pk, id=id)
    Message.objects.bulk_create([reply])
    conversation.memberships.update(unread=True, archived=False)
    return reply
