"""Dictation and reading aloud. The chat page calls these too."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.http import HttpResponse
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat.access import own_conversation, visible_message
from chat.conversations import voice
from chat.conversations.context import TurnContext
from chat.models import Conversation
from chat.rendering.rendered import html_of
from chat.rendering.spoken import spoken_parts
from identities.access import usable_agent
from multimind.llm.errors import ModelError
from multimind.outbound import audio
from multimind.outbound.envelope import Envelope
from multimind.web.api import ProviderFailed, caller, validated


class RecordingSerializer(serializers.Serializer):
    file = serializers.FileField(help_text=f"Its name ends in one of: {', '.join(voice.FORMATS)}.")


class TranscriptionSerializer(serializers.Serializer):
    text = serializers.CharField()


class ScriptSerializer(serializers.Serializer):
    parts = serializers.ListField(child=serializers.CharField(), help_text="The words, without markup or code.")
    provider = serializers.CharField(allow_null=True, help_text="Who would read them. Null leaves it to the caller.")
    local_only = serializers.BooleanField(help_text="Whether only a voice on the caller's own device should.")


class PartSerializer(serializers.Serializer):
    part = serializers.IntegerField(min_value=0, default=0, help_text="An index into `parts`.")


class ProviderFailureSerializer(serializers.Serializer):
    detail = serializers.CharField()


@contextmanager
def _calling_provider() -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise ProviderFailed(str(error)) from None


_transcribes = extend_schema(
    request=RecordingSerializer, responses={200: TranscriptionSerializer, 502: ProviderFailureSerializer}
)


class ConversationTranscriptions(APIView):
    parser_classes = [MultiPartParser]

    @_transcribes
    def post(self, request: Request, id: UUID) -> Response:
        """Turn a recording into text for this conversation. Neither is stored."""
        return _transcription(request, own_conversation(request.user, id))


class AgentTranscriptions(APIView):
    parser_classes = [MultiPartParser]

    @_transcribes
    def post(self, request: Request, id: UUID) -> Response:
        """Turn a recording into text for a first message to this agent. Neither is stored."""
        return _transcription(request, Conversation(agent=usable_agent(caller(request), id)))


def _transcription(request: Request, conversation: Conversation) -> Response:
    recording = validated(RecordingSerializer, request.data)["file"]
    with _calling_provider():
        return Response({"text": voice.dictate(TurnContext(caller(request), conversation), recording)})


class Speech(APIView):
    @extend_schema(responses=ScriptSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        """A message as words to read aloud, in short parts."""
        envelope, parts = self._script(request, id)
        provider, local_only = audio.speaker(envelope), audio.stays_local(envelope)
        return Response({"parts": parts, "provider": provider and provider.name, "local_only": local_only})

    @extend_schema(request=PartSerializer, responses={(200, "audio/mpeg"): bytes, 502: ProviderFailureSerializer})
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """One of those parts as sound, which is not stored."""
        envelope, parts = self._script(request, id)
        if (part := validated(PartSerializer, request.data)["part"]) >= len(parts):
            raise serializers.ValidationError({"part": [_("The message has no such part.")]})
        with _calling_provider():
            return HttpResponse(audio.speak(envelope, parts[part]), content_type="audio/mpeg")

    def _script(self, request: Request, id: UUID) -> tuple[Envelope, list[str]]:
        message = visible_message(request.user, id)
        return voice.speech_of(TurnContext(caller(request), message.conversation), message), spoken_parts(
            html_of(message)
        )
