"""The API's routes for imports and downloads."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response

from chat.imports import downloads
from chat.imports.models import Import
from chat.imports.records import ImportFormat
from chat.imports.services import import_start, import_undo, imports_of, with_agents
from chat.imports.undoing import undo_preview
from identities.access import usable_agent
from multimind.privacy.api import ErasurePlanSerializer
from multimind.web.routes import Route, Routes

AGENT_FILES = {(200, "application/zip"): bytes, (200, "image/png"): bytes, (200, "application/json"): dict}
AGENT_FORM = OpenApiParameter("form", location="path", enum=list(downloads.AGENT_FORMATS))


class UploadSerializer(serializers.Serializer):
    file = serializers.FileField()
    agent = serializers.UUIDField(required=False, allow_null=True, help_text="For a file that names no agent.")
    with_erased = serializers.BooleanField(default=False, help_text="Brings back what was erased since this export.")


class OmissionSerializer(serializers.Serializer):
    code = serializers.CharField()
    reason = serializers.CharField()
    count = serializers.IntegerField()
    names = serializers.ListField(child=serializers.CharField(), help_text="The first few.")


class PreferenceSerializer(serializers.Serializer):
    name = serializers.CharField(help_text="A field of the account, or of an agent.")
    value = serializers.JSONField()
    text = serializers.CharField()


class UndoPreviewSerializer(serializers.Serializer):
    changes = serializers.ListField(child=serializers.CharField(), help_text="A sentence for each agent and profile.")
    stays = serializers.ListField(child=serializers.CharField(), help_text="The copies that the person made.")
    erased = ErasurePlanSerializer(many=True)


class ImportSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    created_at = serializers.DateTimeField()
    file_name = serializers.CharField(allow_blank=True)
    format = serializers.CharField(allow_blank=True, help_text=f"One of: {', '.join(ImportFormat.values)}.")
    status = serializers.CharField(help_text=f"One of: {', '.join(Import.Status.values)}.")
    position = serializers.IntegerField(help_text="How many records have been dealt with.")
    total = serializers.IntegerField(allow_null=True, help_text="Null until the whole upload has been checked.")
    error = serializers.CharField(source="cause", allow_blank=True)
    created = serializers.DictField(child=serializers.IntegerField())
    skipped = OmissionSerializer(source="omissions", many=True)
    settings = PreferenceSerializer(source="settings_taken", many=True, help_text="What it set in the account.")
    suggestions = PreferenceSerializer(
        source="settings_suggested",
        many=True,
        help_text="What erases or shares, and was left for the person to choose.",
    )
    agents = serializers.SerializerMethodField()

    def get_agents(self, run: Import) -> list[str]:
        """The ids of the agents that it made or added to."""
        return [str(agent.pk) for agent in run.agents]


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


urlpatterns = [*ImportRoutes.under("imports/"), *DownloadRoutes.under()]
