"""An agent's library, and reading a document."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from chat.library import reading, services
from chat.library.models import PER_SCREEN
from chat.library.search import search
from identities.access import known_agent, usable_agent
from multimind.accounts.http import SignedInRequest
from multimind.errors import Conflict, explain
from multimind.text import storable
from multimind.web.idempotency import redirects_once

MAX_RESULTS = 20


def library(request: SignedInRequest, id: UUID) -> HttpResponse:
    agent, query = known_agent(request.user, id), storable(request.GET.get("q", "")).strip()
    listed = reading.listing(request.user, agent)
    context = {
        "agent": agent,
        "listed": listed,
        "is_busy": any(each.is_busy for each in listed),
        "query": query,
        "found": search(request.user, agent, [each.document for each in listed], query, strict=False)[:MAX_RESULTS],
        "max_megabytes": services.MAX_BYTES // 2**20,
    }
    return render(request, "chat/library/page.html", context)


@require_POST
def add(request: SignedInRequest, id: UUID, document_id: UUID | None = None) -> HttpResponse:
    """Takes one file from the page's script, as a new document or in place of one."""
    user, agent = request.user, usable_agent(request.user, id)
    old = reading.library_document(user, agent, document_id) if document_id else None
    try:
        if not (file := request.FILES.get("file")):
            raise ValidationError(_("Choose a file."))
        if old and old.shared and "shared" not in request.GET:
            raise Conflict(_("This document was shared meanwhile, and the new file would be too. Reload the page."))
        if old:
            services.document_replace(user=user, document=old, file=file)
        else:
            services.document_add(user=user, agent=agent, file=file)
    except ValidationError as error:
        return JsonResponse({"detail": explain(error)}, status=getattr(error, "status", 400))
    return HttpResponse(status=204)


@require_POST
def share(request: SignedInRequest, id: UUID, document_id: UUID) -> HttpResponse:
    document = reading.library_document(request.user, known_agent(request.user, id), document_id)
    services.document_share(user=request.user, document=document, shared="shared" in request.POST)
    return redirect("chat:library", id)


@require_POST
@redirects_once
def delete(request: SignedInRequest, id: UUID, document_id: UUID) -> HttpResponse:
    document = reading.library_document(request.user, known_agent(request.user, id), document_id)
    erasure = services.document_delete(user=request.user, document=document)
    return redirect(reverse("privacy:receipt", args=[erasure.pk], query={"next": reverse("chat:library", args=[id])}))


@require_POST
def keep(request: SignedInRequest, id: UUID) -> HttpResponse:
    kept = services.attachment_keep(user=request.user, attachment=reading.own_attachment(request.user, id))
    text = _("“%(name)s” is now in your library with %(agent)s.")
    messages.success(request, text % {"name": kept.name, "agent": kept.agent.name})
    return HttpResponse(status=204)


def read(request: SignedInRequest, id: UUID) -> HttpResponse:
    document = reading.visible_document(request.user, id)
    page = Paginator(reading.passages_of(document), PER_SCREEN).get_page(request.GET.get("page"))
    return render(request, "chat/library/document.html", {"document": document, "page": page})


def original(request: SignedInRequest, id: UUID) -> HttpResponse:
    return reading.original_download(reading.visible_document(request.user, id))


def passage(request: SignedInRequest, id: UUID) -> HttpResponse:
    shown = get_object_or_404(reading.visible_passages(request.user), pk=id)
    if not request.htmx:
        return redirect(shown)
    return render(request, "chat/library/_passage_dialog.html", {"passage": shown, "document": shown.document})
