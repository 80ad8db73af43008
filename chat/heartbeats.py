"""Agents that look over `HEARTBEAT.md` now and then, and write to a person who has opted in."""

from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from chat import branches
from chat.conversations import conversation_create
from chat.models import Conversation, Membership, Role
from chat.prompt import gather, sent
from chat.prompt.build import Line, build
from chat.prompt.parts import Part
from chat.situation import Situation
from chat.tasks import queue_archiving
from identities import paths
from identities.budget import prompt_room
from identities.files import file_at
from identities.models import Acquaintance
from memory.recall import look_up
from multimind.accounts.models import User
from multimind.llm import metered, usage
from multimind.privacy.locks import writing
from multimind.privacy.models import Erasure, Source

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


def opted_in() -> QuerySet[Acquaintance]:
    return Acquaintance.objects.select_related("user", "agent").filter(
        heartbeat_enabled=True,
        user__is_active=True,
        user__locked=False,
        agent__files__path=paths.HEARTBEAT,
        agent__files__deleted=False,
    )


def take_due() -> list[Acquaintance]:
    """Those whose review is due, marked as reviewed."""
    now = timezone.now()
    waited = opted_in().filter(Q(last_heartbeat_at=None) | Q(last_heartbeat_at__lt=now - INTERVAL))
    due = [met for met in waited if met.agent.is_usable_by(met.user) and not is_quiet(met.user, now)]
    Acquaintance.objects.filter(pk__in=[met.pk for met in due]).update(last_heartbeat_at=now)
    return due


def review(acquaintance: Acquaintance) -> None:
    """An agent whose last message is still unread says nothing more."""
    user, agent = acquaintance.user, acquaintance.agent
    standing = Conversation.objects.for_user(user).filter(agent=agent, origin=Conversation.Origin.HEARTBEAT)
    if Membership.objects.filter(conversation__in=standing, unread=True).exists():
        return
    usage.check_quota(user)
    started, conversation = timezone.now(), standing.first()
    situation = Situation(user, conversation or Conversation(agent=agent))
    target, history = situation.target(), gather.recent_messages(situation)
    tasks = file_at(agent, paths.HEARTBEAT).current
    materials = gather.gather(
        situation,
        history=gather.lines_of(situation, history, gather.attachments_of(history), target),
        newest=Line(Role.USER, Part("file", f"{_REQUEST}\n\n{tasks.text}", {"revision": str(tasks.id)})),
        recalled=look_up(user, agent, "", limit=RECENT_TURNS) if situation.remembers else (),
    )
    prompt = build(materials, prompt_room(target))
    text = metered.ask(user.pk, agent.pk, target, prompt.messages)
    if not text or SILENCE in text:
        return

    record = sent.record(prompt, target, user, history[len(history) - len(prompt.history) :])
    with writing(user.pk), translation.override(user.language or "en"):
        # The message may repeat something that was erased while the model was writing.
        if Erasure.objects.filter(person_id=user.pk, created_at__gte=started).exists():
            return
        conversation = conversation or conversation_create(
            user=user, agent=agent, title=_("Messages from %(name)s") % {"name": agent.name}, origin="heartbeat"
        )
        branches.hold(conversation)
        source = Source.objects.create(user=user, agent_id=agent.pk, exclusion=situation.exclusion)
        fields = {"content": text, "sent": record, "recalled": sent.recalled_ids(record)}
        last = branches.leaf(conversation)
        branches.child(conversation, last, source=source, user=user, role=Role.ASSISTANT, **fields).save()
        conversation.memberships.update(unread=True, archived=False)
        queue_archiving(user.pk, conversation, [source.pk])
