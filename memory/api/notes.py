from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from identities.access import known_agent
from memory import notes
from multimind.api import caller, listed, validated
from multimind.documents.writing import Writer


class KeySerializer(serializers.Serializer):
    key = serializers.CharField(source="name")


class NoteSerializer(KeySerializer):
    value = serializers.CharField(source="text")


class Notes(GenericAPIView):
    @extend_schema(responses=NoteSerializer(many=True))
    def get(self, request: Request, id: UUID) -> Response:
        """The notes that this agent keeps about the caller."""
        return listed(request, notes.notes_of(caller(request), known_agent(request.user, id)).entries, NoteSerializer)

    @extend_schema(request=NoteSerializer, responses={201: NoteSerializer})
    def post(self, request: Request, id: UUID) -> Response:
        """Write a note, or replace the one with this key."""
        agent, note = known_agent(request.user, id), validated(NoteSerializer, request.data)
        notes.notes_write(by=Writer(caller(request)), agent=agent, notes={note["name"]: note["text"]})
        return Response(NoteSerializer(note).data, 201)

    @extend_schema(parameters=[KeySerializer], responses={204: None})
    def delete(self, request: Request, id: UUID) -> Response:
        """Erase a note, with every value that it has had."""
        agent, key = known_agent(request.user, id), validated(KeySerializer, request.query_params)["name"]
        notes.note_erase(user=caller(request), agent=agent, key=key)
        return Response(status=204)
