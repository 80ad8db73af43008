"""The site's own middleware."""

import json
from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.common import CommonMiddleware
from django.middleware.gzip import GZipMiddleware
from django.utils import timezone, translation
from django.utils.cache import patch_vary_headers
from django_htmx.http import HttpResponseClientRedirect

from multimind.database.fairness import release_connection
from multimind.errors import explain
from multimind.web.bearer import secret_in

View = Callable[[HttpRequest], HttpResponseBase]

API_PREFIXES = ("/api/v1/", "/v1/", "/mcp")
SIGN_IN_PREFIX = "/accounts/"
MONITOR_PATHS = ("/healthz", "/metrics")
PLAIN_TEXT = "text/plain; charset=utf-8"
COMPRESSED_TYPES = ("text/html", "text/css", "text/javascript", "image/svg+xml")

POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; media-src blob:; "
    "object-src 'none'; base-uri 'none'; frame-ancestors 'none'"
)


def release_before_sending(get_response: View) -> View:
    """Gives the database connection back before the answer is sent. Django would keep it until the client has read."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        release_connection()
        return response

    return middleware


class Headers(GZipMiddleware):
    """Adds the content security policy, forbids caching unless a view asks for it, and compresses pages."""

    def process_response(self, request: HttpRequest, response: Any) -> Any:
        # Browsers apply form-action to redirects too, and signing in may redirect to an OpenID provider.
        forms = "" if request.path.startswith(SIGN_IN_PREFIX) else "; form-action 'self'"
        response.setdefault("Content-Security-Policy", POLICY + forms)
        response.setdefault("X-Content-Type-Options", "nosniff")
        response.setdefault("Cache-Control", "no-store")
        if response.streaming:
            return response
        response.setdefault("Content-Length", len(response.content))
        if response.get("Content-Type", "").startswith(COMPRESSED_TYPES) and "Content-Range" not in response:
            return super().process_response(request, response)
        return response


class CommonForBrowsers(CommonMiddleware):
    """Django's check of the host, and its adding of slashes, for everyone but monitors and callers with a key.

    Those may reach a process past the proxy, by an address that is no allowed host, and carry no cookie to steal.
    """

    def __call__(self, request: HttpRequest) -> Any:
        keyed = request.path.startswith(API_PREFIXES) and secret_in(request.headers) is not None
        return self.get_response(request) if keyed or request.path in MONITOR_PATHS else super().__call__(request)


def forget_preferences(**signal: Any) -> None:
    """Deactivates the language and time zone, which must not outlast one person's request."""
    translation.deactivate()
    timezone.deactivate()


class HtmxAnswers:
    """Fits answers to htmx: a sign-in page replaces the whole window, and Django's messages arrive as toasts."""

    def __init__(self, get_response: View) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        return self.process_response(request, self.get_response(request))

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        """Answers a rejection in plain text, which the page shows as a toast, leaving what the person typed."""
        if isinstance(error, PermissionDenied) and "HX-Request" not in request.headers:
            return None  # Django has a whole page for it
        if isinstance(error, ValidationError):
            return HttpResponse(explain(error), PLAIN_TEXT, getattr(error, "status", 400))
        return HttpResponse(str(error), PLAIN_TEXT, 403) if isinstance(error, PermissionDenied) else None

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        patch_vary_headers(response, ["HX-Request"])
        if "HX-Request" not in request.headers:
            return response
        if response.get("Location", "").startswith(SIGN_IN_PREFIX):
            return HttpResponseClientRedirect(response["Location"])
        waiting: Any = messages.get_messages(request)
        leaving = any(name in response for name in ("Location", "HX-Redirect", "HX-Refresh", "HX-Location"))
        if waiting and not waiting.used and not leaving:
            response["X-Toasts"] = json.dumps([[str(message), message.level_tag] for message in waiting])
        return response
