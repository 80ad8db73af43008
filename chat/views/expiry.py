from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from chat.conversations.expiry import expiring, expiry_scope
from multimind.accounts.forms import ExpiryForm
from multimind.accounts.http import SignedInRequest
from multimind.accounts.people import preferences_update
from multimind.privacy.erasure import preview
from multimind.web.forms import render_form

CONVERSATIONS_SHOWN = 200


def expiry(request: SignedInRequest) -> HttpResponse:
    """Sets how long idle conversations are kept. If that would erase any now, it shows them first."""
    user = request.user
    form = ExpiryForm(request.POST or None, initial={"keep_days": request.GET.get("keep_days", user.keep_days)})
    if not form.is_valid():
        return render_form(request, "chat/expiry.html", form)
    days = form.cleaned_data["keep_days"]
    due = expiring(user, days)
    if due.exists() and request.POST.get("shown") != str(days):
        context = {
            "form": form,
            "days": days,
            "due": due.select_related("agent")[:CONVERSATIONS_SHOWN],
            "count": due.count(),
            "preview": preview(expiry_scope(user, due), quotes=0),
        }
        return render(request, "chat/expiry.html", context)
    preferences_update(user=user, keep_days=days)
    messages.success(request, _("Settings saved."))
    return redirect("privacy:centre")
