from uuid import UUID

from django.http import HttpResponse
from rest_framework import serializers

from chat.canvases import services
from chat.canvases.models import Canvas
from identities.api.routes import OfAgent
from multimind.versions.models import Revision
from multimind.versions.reading import history, load
from multimind.versions.serializers import TextRevisionSerializer, TextSerializer
from multimind.versions.writing import Writer
from multimind.web.routes import Route


class CanvasSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    name = serializers.CharField()
    content = serializers.CharField(source="current.text")
    version = serializers.IntegerField()
    created_at = serializers.DateTimeField()
    updated_at = serializers.DateTimeField(source="current.created_at")


class NewCanvasSerializer(serializers.Serializer):
    name = serializers.CharField()
    content = serializers.CharField(default="", allow_blank=True, trim_whitespace=False)


class CanvasChangeSerializer(TextSerializer):
    name = serializers.CharField()


class CanvasRoutes(OfAgent):
    @Route("GET", lists=CanvasSerializer)
    def all(self) -> list[Canvas]:
        """The caller's canvases with this agent, the last changed first."""
        return load(services.canvases_with(self.user, self.agent))

    @Route("POST", body=NewCanvasSerializer, answer=CanvasSerializer, status=201)
    def create(self) -> Canvas:
        """Start a canvas."""
        return services.canvas_create(by=Writer(self.user), agent=self.usable_agent, **self.given)

    @Route("GET", "<uuid:canvas_id>/", answer=CanvasSerializer)
    def read(self, canvas_id: UUID) -> Canvas:
        """A canvas as it is now."""
        return self._canvas(canvas_id)

    @Route("PATCH", "<uuid:canvas_id>/", body=CanvasChangeSerializer, answer=CanvasSerializer)
    def change(self, canvas_id: UUID) -> Canvas:
        """Change its text, its name or both."""
        return services.canvas_save(by=Writer(self.user), canvas=self._canvas(canvas_id), **self.changes)

    @Route("DELETE", "<uuid:canvas_id>/")
    def erase(self, canvas_id: UUID) -> None:
        """Erase it, with every version."""
        services.canvas_delete(user=self.user, canvas=self._canvas(canvas_id))

    @Route("GET", "<uuid:canvas_id>/versions/", lists=TextRevisionSerializer)
    def versions(self, canvas_id: UUID) -> list[Revision]:
        """Its versions, newest first."""
        return history(self._canvas(canvas_id))

    @Route("POST", "<uuid:canvas_id>/versions/<int:number>/restore/", answer=CanvasSerializer)
    def restore(self, canvas_id: UUID, number: int) -> Canvas:
        """Add a version equal to this one."""
        return services.canvas_restore(by=Writer(self.user), canvas=self._canvas(canvas_id), number=number)

    @Route("GET", "<uuid:canvas_id>/download/", responses={(200, "text/plain"): str})
    def download(self, canvas_id: UUID) -> HttpResponse:
        """Its text, as a file."""
        return services.canvas_download(self._canvas(canvas_id))

    def _canvas(self, canvas_id: UUID) -> Canvas:
        return services.own_canvas(self.user, canvas_id, agent_id=self.kwargs["id"])


urlpatterns = CanvasRoutes.under("agents/<uuid:id>/canvases/")
