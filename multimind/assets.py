"""Static files, served from where the apps keep them, so that there is nothing to collect.

Each is compressed once per process. `{% static %}` puts a digest in its address, and browsers keep that for a year.
"""

import gzip
import hashlib
import mimetypes
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage
from django.core.exceptions import SuspiciousFileOperation
from django.http import HttpRequest, HttpResponse, HttpResponseNotFound
from django.utils.cache import get_conditional_response
from django.views.decorators.http import require_safe


@dataclass
class Asset:
    content: bytes
    content_type: str
    digest: str

    @cached_property
    def compressed(self) -> bytes:
        return gzip.compress(self.content)


_assets: dict[str, Asset] = {}


def find(name: str) -> Asset | None:
    if name in _assets and not settings.DEBUG:
        return _assets[name]
    # One spelling per file, or requests could fill the memory with copies.
    if Path(name).as_posix() != name or ".." in name or "\0" in name:
        return None
    try:
        found = finders.find(name)
    except SuspiciousFileOperation:
        return None
    if not found or not Path(found).is_file():
        return None
    content = Path(found).read_bytes()
    content_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
    if content_type.startswith("text/"):
        content_type += "; charset=utf-8"
    _assets[name] = Asset(content, content_type, hashlib.sha256(content).hexdigest()[:10])
    return _assets[name]


class Storage(StaticFilesStorage):
    def url(self, name: str | None) -> str:
        asset = find(name or "")
        return super().url(name) + (f"?v={asset.digest}" if asset else "")


@login_not_required
@require_safe
def serve(request: HttpRequest, name: str) -> HttpResponse:
    asset = find(name)
    if not asset:
        return HttpResponseNotFound()
    response = HttpResponse(asset.content, asset.content_type)
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        response.content = asset.compressed
        response["Content-Encoding"] = "gzip"
    # A module that another imports has no digest in its address, so the browser must ask each time.
    response["Cache-Control"] = "max-age=31536000, immutable" if request.GET.get("v") == asset.digest else "no-cache"
    response["ETag"] = etag = f'W/"{asset.digest}"'
    response["Vary"] = "Accept-Encoding"
    return get_conditional_response(request, etag, response=response) or response
