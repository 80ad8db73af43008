"""The page of a text's versions, for profiles, files, blocks and notes."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from identities.views.forms import posted_number
from multimind.versions.diffs import timeline
from multimind.versions.models import VersionedText


def history_page(
    request: HttpRequest, template: str, text: VersionedText, restore: Callable[..., Any], then: str, **context: Any
) -> HttpResponse:
    """Lists the versions. A POST gives the `number` of one to `restore`, and `then` is where it leads."""
    if request.method == "POST":
        number = posted_number(request.POST, "restore")
        restore(number=number)
        messages.success(request, _("Version %(number)d is restored.") % {"number": number})
        return redirect(then)
    page, steps = timeline(text, request.GET.get("page"))
    return render(request, template, {"page": page, "steps": steps, "current": text.version, **context})
