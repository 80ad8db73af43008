"""Dictation and reading aloud. The chat page calls these too."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response

from chat.access import own_conversation, visible_message
from chat.conversations.context import TurnContext
from chat.models import Conversation
from chat.rendering.rendered import html_of
from chat.rendering.spoken import spoken_parts
from identities.access import usable_agent
from multimind.errors import TooLarge
from multimind.llm.errors import ModelError
from multimind.outbound import audio
from multimind.outbound.envelope import Envelope
from multimind.outbound.models import Purpose
from multimind.web.api import ProviderFailed
from multimind.web.routes import Route, Routes

MAX_RECORDING_BYTES = 25 * 10**6  # OpenAI's limit
FORMATS = ("flac", "m4a", "mp3", "mp4", "mpeg", "mpga", "oga", "ogg", "wav", "webm")


class RecordingSerializer(serializers.Serializer):
    file = serializers.FileField(help_text=f"Its name ends in one of: {', '.join(FORMATS)}.")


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
        recording = self.given["file"]
        suffix = PurePath(recording.name or "").suffix.removeprefix(".").lower()
        if suffix not in FORMATS:
            message = _("A recording's name must end in one of: %(formats)s.")
            raise ValidationError({"file": message % {"formats": ", ".join(FORMATS)}})
        if (recording.size or 0) > MAX_RECORDING_BYTES:
            message = _("A recording can be at most %(limit)d MB.")
            raise TooLarge({"file": message % {"limit": MAX_RECORDING_BYTES // 10**6}})
        envelope = TurnContext(self.user, conversation).dictation()
        with _calling_provider():
            return Response({"text": audio.transcribe(envelope, recording.read(), suffix)})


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
