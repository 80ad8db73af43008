"""Dictating a message, and having one read aloud, within what the conversation allows."""

from pathlib import PurePath

from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext as _

from chat.conversations.context import TurnContext
from multimind.errors import TooLarge
from multimind.outbound import audio
from multimind.outbound.envelope import Envelope
from multimind.outbound.models import Purpose

MAX_RECORDING_BYTES = 25 * 10**6  # OpenAI's limit
FORMATS = ("flac", "m4a", "mp3", "mp4", "mpeg", "mpga", "oga", "ogg", "wav", "webm")


def dictation_of(context: TurnContext) -> Envelope:
    """What is dictated for a local model goes only to a local provider."""
    return context.envelope(Purpose.AUDIO, local_only=context.stays_local)


def dictate(context: TurnContext, recording: UploadedFile) -> str:
    """The words in the recording, for the person to read and send. Raises `ModelError` if the provider fails."""
    suffix = PurePath(recording.name or "").suffix.removeprefix(".").lower()
    if suffix not in FORMATS:
        raise ValidationError(
            {"file": _("A recording's name must end in one of: %(formats)s.") % {"formats": ", ".join(FORMATS)}}
        )
    if (recording.size or 0) > MAX_RECORDING_BYTES:
        raise TooLarge(
            {"file": _("A recording can be at most %(limit)d MB.") % {"limit": MAX_RECORDING_BYTES // 10**6}}
        )
    return audio.transcribe(dictation_of(context), recording.read(), suffix)
