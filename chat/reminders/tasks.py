"""A due reminder's arrival. No model is called, so one transaction makes it a message exactly once."""

from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.core.mail import send_mail
from django.db.models import Exists, OuterRef, QuerySet
from django.urls import reverse
from django.utils import formats, timezone, translation
from django.utils.translation import gettext as _
from procrastinate.contrib.django import app

from chat.conversations import branches
from chat.models import ChatRole, Conversation, Message
from chat.reminders.models import PushSubscription, Reminder
from chat.reminders.push import push_send, subscriptions_of
from chat.reminders.schedule import Repeat, next_due
from chat.reminders.services import address_of
from multimind.database.jobs import RETRY, Priority, enqueue
from multimind.database.locks import writing

LATE = timedelta(minutes=5)


@app.periodic(cron="* * * * * */15")
@app.task(name="chat.reminders.find_due", priority=Priority.LIVE.value, queueing_lock="reminders.find_due")
def find_due(timestamp: int) -> None:
    for id, user_id in _due().order_by("at").values_list("pk", "user"):
        enqueue(deliver, priority=Priority.LIVE, once=f"reminder:{id}", user_id=user_id, reminder_id=id)


@app.task(name="chat.reminders.deliver")
def deliver(user_id: str, reminder_id: str) -> None:
    with writing(UUID(user_id)):
        if not (reminder := _arrive(UUID(reminder_id))):
            return
        if reminder.by_mail and settings.SENDS_MAIL:
            enqueue(mail, priority=Priority.LIVE, user_id=user_id, reminder_id=reminder_id)
        for each in subscriptions_of(reminder.user):
            enqueue(push, priority=Priority.LIVE, user_id=user_id, reminder_id=reminder_id, subscription_id=each.pk)


@app.task(name="chat.reminders.mail", retry=RETRY)
def mail(user_id: str, reminder_id: str) -> None:
    """Tells of a reminder without a word of it, since no erasure reaches a mailbox."""
    reminder = Reminder.objects.filter(pk=UUID(reminder_id)).select_related("user").first()
    if not (reminder and (address := address_of(reminder.user))):
        return
    with translation.override(reminder.language):
        subject = settings.ACCOUNT_EMAIL_SUBJECT_PREFIX + _("You have a reminder")
        lines = [_("A reminder that you asked for is waiting in MultiMind.")]
    if settings.SITE_URL:
        lines.append(settings.SITE_URL.rstrip("/") + reverse("chat:conversation", args=[reminder.conversation_id]))
    send_mail(subject, "\n\n".join(lines), None, [address])


@app.task(name="chat.reminders.push", retry=RETRY)
def push(user_id: str, reminder_id: str, subscription_id: str) -> None:
    reminder = Reminder.objects.filter(pk=UUID(reminder_id)).select_related("user", "source").first()
    if reminder and (subscription := PushSubscription.objects.filter(pk=UUID(subscription_id)).first()):
        push_send(reminder, subscription)


def _due() -> QuerySet[Reminder]:
    """The reminders whose time has come. One waits while a reply is being written in its conversation."""
    running = Message.objects.filter(conversation=OuterRef("conversation"), status=Message.Status.STREAMING)
    open_accounts = Reminder.objects.to_come().filter(user__is_active=True, user__locked=False)
    return open_accounts.filter(~Exists(running), at__lte=timezone.now())


def _arrive(id: UUID) -> Reminder | None:
    """Adds the reminder to its conversation, if it is still due. The caller holds the person's lock.

    Of a series, the times that were missed while the site was down arrive as one.
    """
    # The conversation is locked first, as everywhere, so that its branch stands still.
    place = Conversation.objects.filter(pk__in=Reminder.objects.filter(pk=id).values("conversation"))
    conversation = place.select_for_update(no_key=True).first()
    reminder = _due().filter(pk=id).select_related("user").select_for_update(of=["self"]).first()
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
