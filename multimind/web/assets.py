"""Static files. WhiteNoise serves them from where the apps keep them, so there is nothing to collect.

`{% static %}` puts a digest in each address, and browsers keep that address for a year.
"""

import hashlib
import io
from functools import cache
from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage
from django.http import HttpRequest, HttpResponse
from django.utils.cache import get_conditional_response
from whitenoise.middleware import WhiteNoiseMiddleware
from whitenoise.responders import StaticFile


class Storage(StaticFilesStorage):
    def url(self, name: str | None) -> str:
        digest = "" if settings.DEBUG else _digest(name or "")
        return super().url(name) + (f"?v={digest}" if digest else "")


class StaticFiles(WhiteNoiseMiddleware):
    @staticmethod
    def serve(static_file: StaticFile, request: HttpRequest) -> HttpResponse:
        """Answers with the whole file, because under ASGI Django warns of WhiteNoise's synchronous stream."""
        found = static_file.get_response(request.method, request.META)
        with found.file or io.BytesIO() as file:
            response = HttpResponse(file.read(), status=found.status, headers=dict(found.headers))
        # A file that another refers to has no digest in its address, so the browser must ask each time.
        is_named = "v" in request.GET and request.GET["v"] == _digest(request.path.removeprefix(settings.STATIC_URL))
        response["Cache-Control"] = "max-age=31536000, immutable" if is_named else "no-cache"
        # Compression weakens the ETag, and WhiteNoise does not know it again in that form.
        return get_conditional_response(request, response.get("ETag"), response=response) or response


@cache
def _digest(name: str) -> str:
    path = finders.find(name)
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:10] if path and Path(path).is_file() else ""
