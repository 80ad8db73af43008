"""The mail that tells of a reminder. It holds no word of it, since no erasure reaches a mailbox."""

from allauth.account.models import EmailAddress
from django.conf import settings
from django.core.mail import send_mail
from django.urls import reverse
from django.utils import translation
from django.utils.translation import gettext as _

from chat.reminders.models import Reminder
from multimind.accounts.models import User


def address_of(user: User) -> str | None:
    """The address that the person has confirmed, if the site sends mail."""
    confirmed = EmailAddress.objects.filter(user=user, verified=True).order_by("-primary")
    return confirmed.values_list("email", flat=True).first() if settings.SENDS_MAIL else None


def mail_send(reminder: Reminder) -> None:
    if not (address := address_of(reminder.user)):
        return
    with translation.override(reminder.language):
        subject = settings.ACCOUNT_EMAIL_SUBJECT_PREFIX + _("You have a reminder")
        lines = [_("A reminder that you asked for is waiting in MultiMind.")]
    if settings.SITE_URL:
        lines.append(settings.SITE_URL.rstrip("/") + reverse("chat:conversation", args=[reminder.conversation_id]))
    send_mail(subject, "\n\n".join(lines), None, [address])
