"""The model's help with sorting what a search for things to forget has offered."""

from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from chat.forgetting.sorting import Sorting
from chat.views.answers import ask_first, lacks_consent, refusals_as_toasts
from multimind.accounts.http import SignedInRequest
from multimind.privacy.forms import SortForm
from multimind.text import listed


@require_POST
@refusals_as_toasts
def sort(request: SignedInRequest) -> HttpResponse:
    form = SortForm(request.POST, user=request.user)
    if not form.is_valid():
        raise ValidationError([error for errors in form.errors.as_data().values() for error in errors])
    sorting = Sorting.plan(request.user, form.topic, form.unticked)
    if lacks_consent(request):
        question = ngettext(
            "This sends your search and an excerpt of %(count)d unticked match to %(providers)s. "
            "The model only proposes ticks, and erases nothing.",
            "This sends your search and excerpts of %(count)d unticked matches to %(providers)s. "
            "The model only proposes ticks, and erases nothing.",
            sorting.count,
        )
        return ask_first(question % {"count": sorting.count, "providers": listed(sorting.providers)}, _("Send them"))
    return render(request, "chat/_sorted.html", {"proposals": sorting.proposals(), "sent": sorting.count})
