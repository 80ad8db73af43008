"""Forgetting a subject: the model's help with sorting the matches, and the drafts that the browser holds."""

from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from chat.forgetting.forms import SortForm
from chat.forgetting.sorting import Sorting
from chat.models import Conversation
from chat.views.forms import ask_first, lacks_consent
from multimind.accounts.http import SignedInRequest
from multimind.text import listed


@require_POST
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


def gone(request: SignedInRequest) -> HttpResponse:
    """Which of these conversations the person no longer has, so that the browser can drop its drafts for them."""
    try:
        asked = set(map(UUID, request.GET.getlist("id")))
    except ValueError:
        raise ValidationError(_("That is not a conversation's id.")) from None
    own = Conversation.objects.for_user(request.user).filter(pk__in=asked).values_list("pk", flat=True)
    return JsonResponse({"gone": list(asked - set(own))})
