import hashlib
import mimetypes
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from gzip import compress
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.staticfiles import finders, views
from django.core.exceptions import SuspiciousFileOperation
from django.http import Http404, HttpRequest, HttpResponseBase, HttpResponseNotFound
from django.urls import resolve
from django.utils.deprecation import MiddlewareMixin

from multimind.database.sql import execute_binary
from multimind.web.bearer import secret_in
from multimind.web.middleware import API_PREFIXES, MONITOR_PATHS


def execute(sql: str, values: Mapping[str, Any], *, prepare: bool = False) -> list[tuple[Any, ...]]:
    plain = {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in values.items()}
    return execute_binary(sql, plain)


@dataclass
class Asset:
    content: bytes
    content_type: str
    digest: str

    @cached_property
    def compressed(self) -> bytes:
        return compress(self.content)


def find(name: str) -> Asset | None:
    try:
        found = finders.find(name)
    except SuspiciousFileOperation:
        return None
    if not found or not Path(found).is_file():
        return None
    content, content_type = Path(found).read_bytes(), mimetypes.guess_type(name)[0] or "application/octet-stream"
    return Asset(content, content_type, hashlib.sha256(content).hexdigest()[:10])


@login_not_required
def serve(request: HttpRequest, name: str) -> HttpResponseBase:
    try:
        return views.serve(request, name, insecure=True)
    except (Http404, SuspiciousFileOperation):
        return HttpResponseNotFound()


class InlineMiddleware(MiddlewareMixin):
    pass


class Shortcut:
    def __init__(self, get_response: Callable) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> Any:
        if request.path.startswith(settings.STATIC_URL):
            return serve(request, request.path.removeprefix(settings.STATIC_URL))
        keyed = request.path.startswith(API_PREFIXES) and secret_in(request.headers) is not None
        if not (keyed or request.path in MONITOR_PATHS):
            return self.get_response(request)
        request.resolver_match = match = resolve(request.path_info)
        response = match.func(request, *match.args, **match.kwargs)
        return response.render() if hasattr(response, "render") else response
