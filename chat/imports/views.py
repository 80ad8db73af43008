from contextlib import suppress
from datetime import timedelta
from typing import Any
from uuid import UUID

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods, require_safe
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from chat.imports import downloads
from chat.imports.limits import MAX_UPLOAD_BYTES
from chat.imports.services import import_start, import_undo, imports_of, with_agents
from chat.imports.undoing import undo_preview
from identities.models import Agent
from multimind.accounts.http import SignedInRequest
from multimind.accounts.models import User
from multimind.errors import Conflict
from multimind.web.forms import errors_on

IMPORTS_PER_PAGE = 10
FRESH_FOR = timedelta(hours=1)


class ImportForm(forms.Form):
    file = forms.FileField(label=_("File"), widget=forms.FileInput({"data-max-bytes": MAX_UPLOAD_BYTES}))
    agent = forms.ModelChoiceField(
        Agent.objects.none(),
        required=False,
        label=_("Agent"),
        empty_label=_("Make an agent for it"),
        help_text=_("For a file that names no agent, such as a chat history or a skill."),
    )

    with_erased = forms.BooleanField(
        required=False,
        label=_("Also bring back what I have erased since"),
        help_text=_("For your own MultiMind export."),
    )

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["agent"].queryset = Agent.objects.usable_by(user)  # type: ignore[attr-defined]


@require_http_methods(["GET", "HEAD", "POST"])
def imports(request: SignedInRequest) -> HttpResponse:
    form = ImportForm(request.user, initial={"agent": request.GET.get("agent")})
    if request.method == "POST":
        form = ImportForm(request.user, request.POST, request.FILES)
        if form.is_valid():
            with errors_on(form):
                import_start(user=request.user, **form.cleaned_data)
                return HttpResponseClientRedirect(request.path) if request.htmx else redirect("chat:imports")
    context = {"form": form, "max_bytes": MAX_UPLOAD_BYTES}
    status = 400 if form.errors else 200
    if request.htmx and form.errors:
        return render(request, "chat/imports/_form.html", context, status=status)
    page = Paginator(imports_of(request.user), IMPORTS_PER_PAGE).get_page(request.GET.get("page"))
    runs = with_agents(page)
    # The one just started goes above the form, where it is seen without scrolling.
    is_fresh = page.number == 1 and runs and (runs[0].is_busy or timezone.now() - runs[0].created_at < FRESH_FOR)
    latest = runs.pop(0) if is_fresh else None
    context |= {"page": page, "latest": latest, "runs": runs, "agents": Agent.objects.owned_by(request.user)}
    return render(request, "chat/imports/page.html", context, status=status)


@require_safe
def progress(request: SignedInRequest, id: UUID) -> HttpResponse:
    run = get_object_or_404(imports_of(request.user), pk=id)
    if not request.htmx:
        return redirect("chat:imports")
    # The sidebar and the lists of agents change when an import ends.
    return render(request, "chat/imports/_progress.html", {"run": run}) if run.is_busy else HttpResponseClientRefresh()


@require_http_methods(["GET", "HEAD", "POST"])
def undo(request: SignedInRequest, id: UUID) -> HttpResponse:
    run = get_object_or_404(imports_of(request.user), pk=id)
    if request.method == "POST":
        with suppress(Conflict):  # a second click
            import_undo(user=request.user, run=run)
    elif run.can_be_undone:
        changes, preview = undo_preview(run)
        context = {"run": run, "changes": changes, "preview": preview}
        return render(request, "chat/imports/undo.html", context)
    return redirect("chat:imports")


@require_safe
def agent_download(request: SignedInRequest, id: UUID, format: str) -> HttpResponse:
    return downloads.agent_download(request.user, id, format)


@require_safe
def identities_download(request: SignedInRequest) -> HttpResponse:
    return downloads.identities_json(request.user)
