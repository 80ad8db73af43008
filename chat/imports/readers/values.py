"""Taking values from JSON in which any field may be missing, null or of another type."""

import base64
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from typing import Any

from django.utils import timezone

from chat.imports.records import Skipped, SkipReason
from multimind.text import storable

Json = dict[str, Any]


def verbatim(value: Any) -> str:
    return storable(value) if isinstance(value, str) else ""


def text(value: Any) -> str:
    return verbatim(value).strip()


def identifier(value: Any) -> str:
    return str(value) if isinstance(value, int) else text(value)


def mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def array(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def objects(value: Any) -> list[Json]:
    """The objects in an array, or among the values of an object."""
    return [item for item in (mapping(value).values() or array(value)) if isinstance(item, dict)]


def paragraphs(pieces: Iterable[Any]) -> str:
    return "\n\n".join(filter(None, map(text, pieces)))


def moment(value: Any, zone: tzinfo = UTC) -> datetime | None:
    """A time given in ISO 8601, or in seconds or milliseconds since 1970."""
    try:
        if isinstance(value, str) and not value.strip().replace(".", "", 1).isdecimal():
            found = datetime.fromisoformat(value.strip())
            found = (found if found.tzinfo else found.replace(tzinfo=zone)).astimezone(UTC)
        else:
            seconds = float(value)
            while 1e11 < seconds < 1e20:
                seconds /= 1000
            found = datetime.fromtimestamp(seconds, UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        return None
    return found if 1970 < found.year < 2200 else None


def moment_or_now(value: Any) -> datetime:
    return moment(value) or timezone.now()


def embedded_bytes(address: str) -> bytes:
    """The content of a `data:` address. One on the web is left alone: an import fetches nothing."""
    with suppress(ValueError):
        return base64.b64decode(address.partition(",")[2]) if address.startswith("data:") else b""
    return b""


def broken(file_name: str, number: int) -> Skipped:
    return Skipped(SkipReason.BROKEN, f"{file_name} #{number}")


def left_out(reason: SkipReason, count: int) -> list[Skipped]:
    return [Skipped(reason, count=count)] if count else []
