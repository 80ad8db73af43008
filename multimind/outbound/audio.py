"""Dictation and reading aloud on a person's behalf. Both are counted by their words, and no audio is stored."""

import json
from contextlib import suppress

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from multimind.database import loop
from multimind.llm import failures, transport
from multimind.llm.errors import ModelError
from multimind.llm.models import Provider
from multimind.llm.servers import Server
from multimind.llm.targets import server_of
from multimind.outbound import usage
from multimind.outbound.envelope import Envelope
from multimind.text import count_tokens, storable


def transcriber(envelope: Envelope) -> Provider | None:
    return _first(envelope, "transcription_model")


def speaker(envelope: Envelope) -> Provider | None:
    return _first(envelope, "speech_model")


def _first(envelope: Envelope, model_field: str) -> Provider | None:
    """A local provider if there is one, so that a voice leaves the site only where it must."""
    first = Provider.objects.exclude(**{model_field: ""}).order_by("-is_local", "name").first()
    return first if first and (first.is_local or not envelope.stays_local()) else None


def transcribe(envelope: Envelope, recording: bytes, suffix: str) -> str:
    """The words in a recording, whose format providers tell by its `suffix`. Raises `ModelError`."""
    provider, server = _required(envelope, transcriber(envelope))
    disclosure = envelope.disclose_to(server, provider.transcription_model)
    body, files = {"model": provider.transcription_model}, {"file": (f"recording.{suffix}", recording)}
    answer = loop.wait(transport.fetch(server, "/audio/transcriptions", body, files))
    with suppress(ValueError):
        match json.loads(answer):
            case {"text": str(text)}:
                usage.count(disclosure, count_tokens(text := storable(text).strip()))
                return text
    raise ModelError(failures.UNREADABLE, provider=provider.name)


def speak(envelope: Envelope, text: str) -> bytes:
    """The text as MP3. Raises `ModelError`."""
    provider, server = _required(envelope, speaker(envelope))
    usage.count(envelope.disclose_to(server, provider.speech_model), count_tokens(text))
    body = {"model": provider.speech_model, "voice": provider.speech_voice, "input": text, "response_format": "mp3"}
    sound = loop.wait(transport.fetch(server, "/audio/speech", body))
    if not sound or sound.lstrip().startswith((b"{", b"<")):  # an error or a web page, sent with status 200
        raise ModelError(failures.UNREADABLE, provider=provider.name)
    return sound


def _required(envelope: Envelope, provider: Provider | None) -> tuple[Provider, Server]:
    if provider:
        return provider, server_of(provider, provider.own_keys.filter(user=envelope.user).first())
    if envelope.stays_local():
        raise ValidationError(_("These words are kept local, and no local provider has a model for this."))
    raise ValidationError(_("No provider has a model for this. An administrator can name one in the admin console."))
