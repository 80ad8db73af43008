"""The stretch of a conversation that a page shows, and keeping it up to date.

Each message carries a stamp of all that shapes it. The browser sends the stamps that it has, and
only the other messages are rendered.
"""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any
from uuid import UUID

from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from chat.access import own_conversation
from chat.conversations import branches, groups, transcript
from chat.conversations.context import TurnContext
from chat.conversations.hiding import values_hidden
from chat.conversations.kept_local import local_turns
from chat.conversations.notices import Notice, coming_notice, notices_in
from chat.conversations.services import conversation_update
from chat.models import Caveat, ChatRole, Conversation, GroupNotice, Message
from chat.prompt import parts
from chat.reminders.models import Reminder
from chat.rendering import rendered
from chat.turn.footnotes import add_footnotes
from chat.views.calls import ShownCall, shown_calls
from chat.views.forms import WindowForm
from identities.profiles.visible import visible_profile_of
from memory.models import Event
from multimind.accounts.http import SignedInRequest

PAGE = 30


@dataclass
class ShownMessage:
    """A message with all that the page shows of it. `calls` and `recalled` are filled only for the turn's author."""

    message: Message
    is_own: bool
    siblings: list[UUID]
    notice: Notice | None
    calls: list[ShownCall]
    recalled: list[Event]
    reminders: list[Reminder] = field(default_factory=list)  # that it set
    releasable: int = 0  # how many of the person's turns are kept local, under a reply that went without any
    answer: Message | None = None  # under the person's own message, the reply that an outside provider wrote
    is_known: bool = False  # to the browser, as it is now
    group_notices: list[tuple[GroupNotice, str]] = field(default_factory=list)  # that come before it, with their words

    @property
    def stamp(self) -> str:
        message = self.message
        rows = [row.pk for row in (*self.recalled, *message.files, *message.could_borrow)]
        rows += [each.id for each in message.citations]
        calls = [(shown.call.pk, shown.call.status, shown.changes) for shown in self.calls]
        cards = [(r.pk, r.status, r.at, r.repeat, r.message, r.outlives_conversation) for r in self.reminders]
        speaker, notice = message.conversation.agent.name, self.notice and self.notice.content
        return _digest(
            message.pk,
            message.status,
            self.siblings,
            rows,
            calls,
            cards,
            speaker,
            notice,
            self.releasable,
            self.hidden,
            self.has_bare_picture,
        )

    @property
    def hidden(self) -> list[str]:
        return values_hidden(self.message, self.answer.hidden_at) if self.answer else []

    @property
    def has_bare_picture(self) -> bool:
        return bool(self.answer) and any(file.is_picture for file in self.message.files)

    @property
    def number(self) -> int:
        return self.siblings.index(self.message.pk) + 1

    @property
    def previous(self) -> UUID | None:
        return self.siblings[self.number - 2] if self.number > 1 else None

    @property
    def next(self) -> UUID | None:
        return self.siblings[self.number] if self.number < len(self.siblings) else None

    @property
    def caveats(self) -> list[str]:
        return [str(Caveat(code).label) for code in self.message.caveats if self.is_own and code != Caveat.KEPT_LOCAL]


@dataclass
class Window:
    messages: list[ShownMessage] = field(default_factory=list)
    since: int = 0  # the position that it starts at
    has_earlier: bool = False
    has_later: bool = False
    greeting: str = ""
    coming_notice: Notice | None = None
    group_notices: list[tuple[GroupNotice, str]] = field(default_factory=list)  # since the last message
    paused: list[Reminder] = field(default_factory=list)  # that wait on other branches
    pulse: str = ""


def start_before(conversation: Conversation, position: int | None, count: int = PAGE) -> int:
    """The position that lies so many messages before this one, or before the end."""
    branch = conversation.messages.branch()
    earlier = branch if position is None else branch.filter(position__lt=position)
    return next(iter(earlier.reverse().values_list("position", flat=True)[count - 1 : count]), 0)


def window_of(context: TurnContext, *, since: int | None = None, stamps: Collection[str] = ()) -> Window:
    """The messages from `since`, or else the last page. It reaches at most two pages beyond what the browser has."""
    conversation, limit = context.conversation, len(stamps) + 2 * PAGE
    last_page = start_before(conversation, None)
    window = Window(since=last_page if since is None else min(since, last_page))
    # Read first, so that a change in between shows at the next poll.
    window.pulse = _pulse(conversation) if conversation.group else ""
    branch = conversation.messages.branch()
    messages = list(transcript.shown(branch.filter(position__gte=window.since))[: limit + 1])
    window.has_earlier, window.has_later = branch.filter(position__lt=window.since).exists(), len(messages) > limit
    window.messages = _shown(context, messages[:limit])
    _place_reminders(window, context)
    for asked, answer in pairwise(window.messages):
        if asked.is_own and asked.message.role == ChatRole.USER and asked.message.source_id == answer.message.source_id:
            asked.answer = answer.message if answer.message.was_local is False else None
    if without := [shown for shown in window.messages if shown.is_own and Caveat.KEPT_LOCAL in shown.message.caveats]:
        without[-1].releasable = local_turns(context.user, context.agent).count()
    for shown in window.messages:
        shown.is_known = shown.stamp in stamps
    rendered.prefetch_html(shown.message for shown in window.messages if not shown.is_known)
    opens_with_person = not messages or messages[0].role == ChatRole.USER
    if opens_with_person and not window.has_earlier and conversation.origin == Conversation.Origin.SITE:
        window.greeting = greeting_of(context)
    if not (window.has_later or conversation.group):
        window.coming_notice = coming_notice(context)
    if conversation.group:
        _place_group_notices(window, conversation)
    return window


def _place_reminders(window: Window, context: TurnContext) -> None:
    """Puts each reminder's card under the reply that set it. One that is paused is named at the end."""
    for reminder in Reminder.objects.for_user(context.user).filter(conversation=context.conversation):
        for shown in window.messages:
            if shown.message.pk in reminder.reply_ids:
                shown.reminders.append(reminder)
        if reminder.paused and reminder.status == Reminder.Status.WAITING and not window.has_later:
            window.paused.append(reminder)


def _place_group_notices(window: Window, conversation: Conversation) -> None:
    """Puts each of a group's notices before the first message that is newer than it."""
    notices = groups.notices_of(conversation)
    if window.has_earlier and window.messages:
        notices = notices.filter(created_at__gte=window.messages[0].message.created_at)
    for notice in notices:
        following = next((shown for shown in window.messages if shown.message.created_at > notice.created_at), None)
        if following or not window.has_later:
            (following or window).group_notices.append((notice, groups.notice_text(notice)))


def _shown(context: TurnContext, messages: list[Message]) -> list[ShownMessage]:
    own = [message for message in messages if message.user_id == context.user.pk]
    events = Event.objects.filter(user=context.user).in_bulk({id for message in own for id in message.recalled})
    calls = shown_calls(context, [call for message in own for call in message.calls])
    add_footnotes(context.user, messages)
    siblings, notices, shown = branches.siblings(messages), notices_in(context, messages), []
    for message in messages:
        id, is_own = message.pk, message.user_id == context.user.pk
        recalled = [events[event_id] for event_id in message.recalled if event_id in events]
        own_calls = [each for each in calls if each.call.message_id == id]
        family = siblings[id] if id in siblings[id] else [id]  # erased since it was read
        shown.append(ShownMessage(message, is_own, family, notices.get(id), own_calls, recalled))
    return shown


def greeting_of(context: TurnContext) -> str:
    agent = context.agent
    text = agent.greeting if (number := context.greeting_number) == 1 else context.greetings[number]
    if not (text and context.can_chat):
        return ""
    entries: Sequence[Any] = () if context.conversation.group else visible_profile_of(context.user, agent).entries
    return parts.expand(text, parts.names(agent.name, entries, unnamed=context.user.username))


def _pulse(conversation: Conversation) -> str:
    """A mark that changes whenever a group's page would. Messages are never rewritten, so a count shows erasures."""
    counts = conversation.messages.aggregate(Count("id", distinct=True), Count("attachments"))
    newest = conversation.messages.branch().reverse().values_list("id", "status")[:PAGE]
    return _digest(conversation.updated_at, conversation.title, conversation.answers, counts, list(newest))


def _digest(*values: Any) -> str:
    return hashlib.blake2s(repr(values).encode(), digest_size=6).hexdigest()


def mark_read(context: TurnContext) -> None:
    if context.conversation.unread:  # type: ignore[attr-defined]
        conversation_update(user=context.user, conversation=context.conversation, unread=False)


@require_POST
def thread(request: SignedInRequest, id: UUID) -> HttpResponse:
    """Renders the messages that have changed. It is a POST because the stamps can outgrow an address."""
    context, form = TurnContext(request.user, own_conversation(request.user, id)), WindowForm(request.POST)
    form.is_valid()  # a field that is wrong takes its default
    since, stamps = form.cleaned_data.get("since"), set(form.cleaned_data.get("stamps", "").split())
    if form.cleaned_data["earlier"]:
        since = start_before(context.conversation, since)
    mark_read(context)
    values = {
        "window": window_of(context, since=since, stamps=stamps),
        "conversation": context.conversation,
        "agent": context.agent,
        "can_chat": context.can_chat,
    }
    return render(request, "chat/_thread.html", values)


def pulse(request: SignedInRequest, id: UUID) -> HttpResponse:
    return HttpResponse(_pulse(own_conversation(request.user, id)), content_type="text/plain")
