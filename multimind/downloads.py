"""Sending a file while it is made."""

from collections.abc import AsyncIterator, Iterator

from asgiref.sync import sync_to_async
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

BATCH_BYTES = 2**18


def download(chunks: Iterator[bytes], name: str, content_type: str) -> StreamingHttpResponse:
    """Under ASGI, Django would collect a synchronous iterator whole before sending any of it."""

    def batch() -> bytes:
        collected = bytearray()
        for chunk in chunks:
            collected += chunk
            if len(collected) >= BATCH_BYTES:
                break
        return bytes(collected)

    async def batches() -> AsyncIterator[bytes]:
        while data := await sync_to_async(batch)():
            yield data

    headers = {"Content-Disposition": content_disposition_header(True, name) or "", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(batches(), content_type=content_type, headers=headers)
