"""The privacy centre, the explanation and the export."""

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from multimind.accounts.decorators import allowed_when_locked
from multimind.accounts.forms import ExpiryForm
from multimind.accounts.http import SignedInRequest
from multimind.accounts.people import preferences_update
from multimind.privacy.erasure import receipts_of
from multimind.privacy.export import export_download
from multimind.privacy.forms import ControlsForm
from multimind.privacy.models import DeletionRequest
from multimind.privacy.registry import known_agents

RECENT_RECEIPTS = 3


def centre(request: SignedInRequest) -> HttpResponse:
    user = request.user
    form = ControlsForm(request.POST if request.method == "POST" else None, instance=user)
    if form.is_valid():
        preferences_update(user=user, **form.cleaned_data)
        messages.success(request, _("Settings saved."))
        return redirect("privacy:centre")
    context = {
        "form": form,
        "expiry": ExpiryForm(instance=user),
        "agents": known_agents(user).values(),
        "waiting": DeletionRequest.objects.open().filter(person_id=user.pk),
        "erasures": receipts_of(user)[:RECENT_RECEIPTS],
    }
    return render(request, "privacy/centre.html", context)


@login_not_required
def explanation(request: HttpRequest) -> HttpResponse:
    return render(request, "privacy/explanation.html")


@allowed_when_locked
def export(request: SignedInRequest) -> StreamingHttpResponse:
    return export_download(request.user)
