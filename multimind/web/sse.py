"""Server-sent events."""

import json
from collections.abc import AsyncIterator
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection
from django.http import StreamingHttpResponse

KEEP_ALIVE = b": waiting\n\n"


def event(data: Any) -> bytes:
    # ASCII only: some readers would take U+2028 in the data for the end of a line.
    return f"data: {json.dumps(data, cls=DjangoJSONEncoder)}\n\n".encode()


def response(events: AsyncIterator[bytes], status: int = 200) -> StreamingHttpResponse:
    """A stream of events. The view's connection goes back to the pool first, or it would be held until the end."""
    connection.close()
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(events, content_type="text/event-stream", status=status, headers=headers)
