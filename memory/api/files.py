"""An agent's files. They are served here because some of them are views of memory."""

from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from identities import files
from identities.access import usable_agent
from memory import workspace
from multimind.api import caller, listed, validated
from multimind.documents.serializers import TextRevisionSerializer, TextSerializer


class PathSerializer(serializers.Serializer):
    path = serializers.CharField(max_length=1000)


class FileSerializer(PathSerializer, TextSerializer):
    writable = serializers.BooleanField()


class FileRestoreSerializer(PathSerializer):
    version = serializers.IntegerField()


class Files(GenericAPIView):
    @extend_schema(responses=PathSerializer(many=True))
    def get(self, request: Request, id: UUID) -> Response:
        """The agent's files, with the caller's own `USER.md`, `MEMORY.md` and recent days."""
        paths = workspace.paths_of(caller(request), usable_agent(request.user, id))
        return listed(request, [{"path": path} for path in paths], PathSerializer)


class OneFile(APIView):
    @extend_schema(responses=FileSerializer)
    def get(self, request: Request, id: UUID, path: str) -> Response:
        """One file."""
        return Response(FileSerializer(workspace.read(caller(request), usable_agent(request.user, id), path)).data)

    @extend_schema(request=TextSerializer, responses=FileSerializer)
    def put(self, request: Request, id: UUID, path: str) -> Response:
        """Write a file. It applies from the next message."""
        agent, given = usable_agent(request.user, id), validated(TextSerializer, request.data)
        return Response(FileSerializer(workspace.write(user=caller(request), agent=agent, path=path, **given)).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: UUID, path: str) -> Response:
        """Delete a file. Its history stays."""
        workspace.delete(user=caller(request), agent=usable_agent(request.user, id), path=path)
        return Response(status=204)


class FileVersions(GenericAPIView):
    @extend_schema(parameters=[PathSerializer], responses=TextRevisionSerializer(many=True))
    def get(self, request: Request, id: UUID) -> Response:
        """A file's versions, newest first. Only the agent's owner sees them."""
        agent, path = usable_agent(request.user, id), validated(PathSerializer, request.query_params)["path"]
        return listed(request, files.file_history(caller(request), agent, path), TextRevisionSerializer)

    @extend_schema(request=FileRestoreSerializer, responses=FileSerializer)
    def post(self, request: Request, id: UUID) -> Response:
        """Restore a file to one of its versions."""
        agent, given = usable_agent(request.user, id), validated(FileRestoreSerializer, request.data)
        file = files.file_restore(user=caller(request), agent=agent, path=given["path"], number=given["version"])
        return Response(FileSerializer(workspace.read(caller(request), agent, file.path)).data)
