"""The list of reminders, and what their cards offer."""

from datetime import datetime
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from chat.access import own_reminder
from chat.reminders import push
from chat.reminders.models import MAX_CHARACTERS, Reminder
from chat.reminders.schedule import Repeat
from chat.reminders.services import address_of, reminder_cancel, reminder_change
from multimind.accounts.http import SignedInRequest
from multimind.web.events import PageEvent, done
from multimind.web.forms import errors_on, render_form


class ReminderForm(forms.Form):
    message = forms.CharField(
        label=_("Remind me of"), max_length=MAX_CHARACTERS, widget=forms.Textarea({"rows": 2, "autofocus": True})
    )
    day = forms.DateField(label=_("Date"), widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))
    time = forms.TimeField(label=_("Time"), widget=forms.TimeInput({"type": "time"}, "%H:%M"))
    repeat = forms.ChoiceField(label=_("Repeat"), choices=Repeat.choices)
    by_mail = forms.BooleanField(label=_("Tell me by mail too"), required=False)


def page(request: SignedInRequest) -> HttpResponse:
    context = {
        "reminders": Reminder.objects.for_user(request.user).waiting(),
        "sends_mail": settings.SENDS_MAIL,
        "address": address_of(request.user),
        "subscriptions": push.subscriptions_of(request.user),
    }
    return render(request, "chat/reminders/_list.html" if request.htmx else "chat/reminders/page.html", context)


def change(request: SignedInRequest, id: UUID) -> HttpResponse:
    reminder = own_reminder(request.user, id)
    at = reminder.at.astimezone(request.user.zone)
    shown = {name: getattr(reminder, name) for name in ("message", "repeat", "by_mail")}
    form = ReminderForm(
        request.POST or None, initial=shown | {"day": at.date(), "time": at.time().replace(second=0, microsecond=0)}
    )
    if not address_of(request.user):
        del form.fields["by_mail"]
    if form.is_valid():
        changes = dict(form.cleaned_data)
        typed = datetime.combine(changes.pop("day"), changes.pop("time"))
        # The time that was shown is not set anew, or a series on the 31st would stay on February's 28th.
        is_new_time = reminder.status != Reminder.Status.WAITING or {"day", "time"} & set(form.changed_data)
        with errors_on(form):
            reminder_change(reminder=reminder, at=typed if is_new_time else None, **changes)
            return done(PageEvent.THREAD_CHANGED, PageEvent.CHAT_CHANGED)
    return render_form(request, "chat/reminders/_change.html", form)


@require_POST
def cancel(request: SignedInRequest, id: UUID) -> HttpResponse:
    if reminder_cancel(reminder=own_reminder(request.user, id)):
        messages.success(request, _("The reminder is cancelled."))
    else:
        messages.info(request, _("It had already arrived, so there was nothing to cancel."))
    return done(PageEvent.THREAD_CHANGED, PageEvent.CHAT_CHANGED)


def browsers(request: SignedInRequest) -> HttpResponse:
    return render(request, "chat/reminders/_browsers.html", {"subscriptions": push.subscriptions_of(request.user)})


@require_POST
def browser_change(request: SignedInRequest, id: UUID) -> HttpResponse:
    subscription = get_object_or_404(push.subscriptions_of(request.user), pk=id)
    which = {"person_id": subscription.user_id, "subscription_id": id}
    if "stop" in request.POST:
        push.unsubscribe(**which)
        return HttpResponseClientRefresh()
    push.words_allow(**which, allowed="with_words" in request.POST)
    return done()
