"""Dictation and reading aloud. The chat page calls these too."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response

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
from multimind.outbound.models import Purpose
from multimind.web.api import ProviderFailed
from multimind.web.routes import Route, Routes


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


TRANSCRIBED = {200: TranscriptionSerializer, 502: ProviderFailureSerializer}
SPOKEN = {(200, "audio/mpeg"): bytes, 502: ProviderFailureSerializer}


class DictationRoutes(Routes):
    parser_classes = [MultiPartParser]

    @Route(
        "POST",
        "conversations/<uuid:id>/transcriptions/",
        body=RecordingSerializer,
        responses=TRANSCRIBED,
        name="transcriptions",
    )
    def in_conversation(self, id: UUID) -> Response:
        """Turn a recording into text for this conversation. Neither is stored."""
        return self._transcription(own_conversation(self.user, id))

    @Route(
        "POST",
        "agents/<uuid:id>/transcriptions/",
        body=RecordingSerializer,
        responses=TRANSCRIBED,
        name="agent-transcriptions",
    )
    def before_start(self, id: UUID) -> Response:
        """Turn a recording into text for a first message to this agent. Neither is stored."""
        return self._transcription(Conversation(agent=usable_agent(self.user, id)))

    def _transcription(self, conversation: Conversation) -> Response:
        with _calling_provider():
            return Response({"text": voice.dictate(TurnContext(self.user, conversation), self.given["file"])})


class SpeechRoutes(Routes):
    @Route("GET", "messages/<uuid:id>/speech/", answer=ScriptSerializer, name="message-speech")
    def script(self, id: UUID) -> dict[str, Any]:
        """A message as words to read aloud, in short parts."""
        envelope, parts = self._script(id)
        provider = audio.speaker(envelope)
        return {"parts": parts, "provider": provider and provider.name, "local_only": envelope.stays_local()}

    @Route("POST", "messages/<uuid:id>/speech/", body=PartSerializer, responses=SPOKEN)
    def sound(self, id: UUID) -> HttpResponse:
        """One of those parts as sound, which is not stored."""
        envelope, parts = self._script(id)
        if self.given["part"] >= len(parts):
            raise serializers.ValidationError({"part": [_("The message has no such part.")]})
        with _calling_provider():
            return HttpResponse(audio.speak(envelope, parts[self.given["part"]]), content_type="audio/mpeg")

    def _script(self, id: UUID) -> tuple[Envelope, list[str]]:
        message = visible_message(self.user, id)
        envelope = TurnContext(self.user, message.conversation).envelope(Purpose.AUDIO, [message])
        return envelope, spoken_parts(html_of(message))
