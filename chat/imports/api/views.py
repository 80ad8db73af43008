from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response

from chat.imports import downloads
from chat.imports.api.serializers import ImportSerializer, UndoPreviewSerializer, UploadSerializer
from chat.imports.models import Import
from chat.imports.services import import_start, import_undo, imports_of, with_agents
from chat.imports.undoing import undo_preview
from identities.access import usable_agent
from multimind.web.routes import Route, Routes

AGENT_FILES = {(200, "application/zip"): bytes, (200, "image/png"): bytes, (200, "application/json"): dict}
AGENT_FORM = OpenApiParameter("form", location="path", enum=list(downloads.AGENT_FORMATS))


class ImportRoutes(Routes):
    parser_classes = [MultiPartParser]

    @Route("GET", lists=ImportSerializer)
    def all(self) -> Response:
        """The caller's imports, newest first."""
        runs = with_agents(self.paginate_queryset(imports_of(self.user)) or [])
        return self.get_paginated_response(ImportSerializer(runs, many=True).data)

    @Route("POST", body=UploadSerializer, answer=ImportSerializer, status=201)
    def start(self) -> Import:
        """Start importing a file or zip, whose format is detected. Chat history becomes memory."""
        agent_id = self.given.pop("agent", None)
        agent = usable_agent(self.user, agent_id) if agent_id else None
        return with_agents([import_start(user=self.user, agent=agent, **self.given)])[0]

    @Route("GET", "<uuid:id>/", answer=ImportSerializer)
    def read(self, id: UUID) -> Import:
        """An import's progress, and then its result."""
        return with_agents([self._own(id)])[0]

    @Route("GET", "<uuid:id>/undo/", answer=UndoPreviewSerializer)
    def preview(self, id: UUID) -> dict[str, Any]:
        """What undoing an import would erase, and which agents and profiles it would change."""
        agents, erased = undo_preview(self._own(id))
        return {"changes": [*agents, *erased.changes], "stays": erased.stays, "erased": erased}

    @Route("POST", "<uuid:id>/undo/", answer=ImportSerializer, status=202)
    def undo(self, id: UUID) -> Import:
        """Stop an import, and erase what it added."""
        return with_agents([import_undo(user=self.user, run=self._own(id))])[0]

    def _own(self, id: UUID) -> Import:
        return get_object_or_404(imports_of(self.user), pk=id)


class DownloadRoutes(Routes):
    @Route("GET", "identities/", responses={200: dict})
    def identities(self) -> HttpResponse:
        """The caller's profiles as `{agent name: fields}`, which `imports/` reads back."""
        return downloads.identities_json(self.user)

    # DRF keeps the name `format` for choosing a renderer.
    @Route("GET", "agents/<uuid:id>/download/<slug:form>/", parameters=[AGENT_FORM], responses=AGENT_FILES)
    def agent(self, id: UUID, form: str) -> HttpResponse:
        """An agent as a character card, or as a workspace zip with the caller's own profile and notes."""
        return downloads.agent_download(self.user, id, form)
