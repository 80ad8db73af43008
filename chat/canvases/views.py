"""A canvas is one partial, which htmx puts beside the chat and which also has a page of its own."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from chat.canvases import services
from chat.canvases.models import Canvas
from chat.rendering import markdown
from identities.access import known_agent, usable_agent
from identities.views.forms import posted_number
from multimind.accounts.http import SignedInRequest
from multimind.errors import Conflict, explain
from multimind.text import storable
from multimind.versions.diffs import line_changes, timeline
from multimind.versions.reading import revision_at
from multimind.versions.writing import Writer
from multimind.web.events import PageEvent, firing
from multimind.web.idempotency import redirects_once


def canvases(request: SignedInRequest, id: UUID) -> HttpResponse:
    agent = known_agent(request.user, id)
    context = {"agent": agent, "canvases": services.canvases_with(request.user, agent)}
    return render(request, "chat/canvases/list.html", context)


def create(request: SignedInRequest, id: UUID) -> HttpResponse:
    agent, context = usable_agent(request.user, id), {"name": storable(request.POST.get("name", ""))}
    if request.method == "POST":
        try:
            canvas = services.canvas_create(by=Writer(request.user), agent=agent, name=context["name"])
        except ValidationError as error:
            return render(request, "chat/canvases/_new.html", context | {"error": explain(error)}, status=400)
        return HttpResponseClientRedirect(reverse("chat:canvas-edit", args=[canvas.pk]))
    return render(request, "chat/canvases/_new.html", context)


def read(request: SignedInRequest, id: UUID) -> HttpResponse:
    """An open canvas asks again with the version that it has `shown`, and disappears if it has been erased."""
    try:
        canvas = services.own_canvas(request.user, id)
    except Http404:
        if "shown" in request.GET and not Canvas.objects.filter(pk=id).exists():
            return HttpResponse()
        raise
    return HttpResponse(status=204) if request.GET.get("shown") == str(canvas.version) else _text(request, canvas)


def edit(request: SignedInRequest, id: UUID) -> HttpResponse:
    canvas = services.own_canvas(request.user, id)
    if request.method != "POST":
        return _show(request, canvas, "editor", name=canvas.name, text=canvas.current.text, version=canvas.version)
    name, text = (storable(request.POST.get(field, "")) for field in ("name", "content"))
    version = posted_number(request.POST, "version")
    try:
        services.canvas_save(by=Writer(request.user), canvas=canvas, name=name, content=text, version=version)
    except Conflict:
        newer = services.own_canvas(request.user, id)
        stale = {"version": newer.version, "stale": True, "changes": list(line_changes(newer.current.text, text))}
        return _show(request, newer, "editor", 409, name=name, text=text, **stale)
    except ValidationError as error:
        problem = {"version": version, "error": explain(error)}
        return _show(request, services.own_canvas(request.user, id), "editor", 400, name=name, text=text, **problem)
    messages.success(request, _("Saved. It applies from the next message."))
    return firing(_text(request, canvas), PageEvent.CHAT_CHANGED)


def versions(request: SignedInRequest, id: UUID) -> HttpResponse:
    """Each version beside the one before it, or any two that the person compares."""
    canvas = services.own_canvas(request.user, id)
    if request.method == "POST":
        number = posted_number(request.POST, "restore")
        services.canvas_restore(by=Writer(request.user), canvas=canvas, number=number)
        messages.success(request, _("Version %(number)d is restored.") % {"number": number})
        return _text(request, canvas)
    values: dict[str, Any] = {"numbers": range(canvas.version, 0, -1), "old": 1, "new": canvas.version}
    if "old" in request.GET:
        old, new = (revision_at(canvas, posted_number(request.GET, side)) for side in ("old", "new"))
        values |= {"old": old.number, "new": new.number, "compared": list(line_changes(old.text, new.text))}
    else:
        values["page"], values["steps"] = timeline(canvas, request.GET.get("page"))
    return _show(request, canvas, "versions", current=canvas.version, **values)


def download(request: SignedInRequest, id: UUID) -> HttpResponse:
    return services.canvas_download(services.own_canvas(request.user, id))


@require_POST
@redirects_once
def delete(request: SignedInRequest, id: UUID) -> HttpResponse:
    canvas = services.own_canvas(request.user, id)
    erasure = services.canvas_delete(user=request.user, canvas=canvas)
    then = reverse("chat:canvases", args=[canvas.agent_id])
    return redirect(reverse("privacy:receipt", args=[erasure.pk], query={"next": then}))


def _text(request: SignedInRequest, canvas: Canvas) -> HttpResponse:
    text = canvas.current.text
    return _show(
        request, canvas, "text", html=markdown.code(text, canvas.language) if canvas.language else markdown.render(text)
    )


def _show(request: SignedInRequest, canvas: Canvas, view: str, status: int = 200, **values: Any) -> HttpResponse:
    partial = f"chat/canvases/_{view}.html"
    context = {"canvas": canvas, "agent": canvas.agent, "partial": partial, **values}
    return render(
        request, partial if "HX-Request" in request.headers else "chat/canvases/page.html", context, status=status
    )
