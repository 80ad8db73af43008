"""A due reminder becoming a message. No model is called, so one transaction makes it arrive exactly once."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import formats, timezone, translation
from django.utils.translation import gettext as _

from chat.conversations import branches
from chat.models import ChatRole, Conversation, Message
from chat.reminders.models import Reminder
from chat.reminders.schedule import Repeat, next_due

LATE = timedelta(minutes=5)


def due() -> QuerySet[Reminder]:
    """The reminders whose time has come. One waits while a reply is being written in its conversation."""
    running = Message.objects.filter(conversation=OuterRef("conversation"), status=Message.Status.STREAMING)
    open_accounts = Reminder.objects.to_come().filter(user__is_active=True, user__locked=False)
    return open_accounts.filter(~Exists(running), at__lte=timezone.now())


def reminder_deliver(id: UUID) -> Reminder | None:
    """Adds the reminder to its conversation, if it is still due. The caller holds the person's lock.

    Of a series, the times that were missed while the site was down arrive as one.
    """
    # The conversation is locked first, as everywhere, so that its branch stands still.
    place = Conversation.objects.filter(pk__in=Reminder.objects.filter(pk=id).values("conversation"))
    conversation = place.select_for_update(no_key=True).first()
    reminder = due().filter(pk=id).select_related("user").select_for_update(of=["self"]).first()
    if not (conversation and reminder):
        return None
    now, user = timezone.now(), reminder.user
    branches.hold(conversation)
    # The message repeats words from the turn that set it, so it is erased with that turn.
    fields = {"source_id": reminder.source_id, "user": user, "role": ChatRole.ASSISTANT, "is_reminder": True}
    branches.child(conversation, branches.leaf(conversation), content=_wording(reminder, now), **fields).save()
    conversation.memberships.update(unread=True, archived=False)

    reminder.arrived_at = now
    if reminder.repeat == Repeat.ONCE:
        reminder.status = Reminder.Status.ARRIVED
    else:
        reminder.at = next_due(reminder.repeat, reminder.first_day, reminder.time_of_day, user.zone, after=now)
    reminder.save()
    return reminder


def _wording(reminder: Reminder, now: datetime) -> str:
    with translation.override(reminder.language):
        words = _("⏰ Reminder: %(message)s") % {"message": reminder.message}
        if now - reminder.at > LATE:
            due_at = formats.date_format(reminder.at.astimezone(reminder.user.zone), "DATETIME_FORMAT")
            words += "\n\n" + _("(It was due on %(time)s.)") % {"time": due_at}
    return words
