"""The site's own middleware. Under ASGI none of it leaves the event loop, and streams pass through untouched."""

import json
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.handlers.base import BaseHandler
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest, HttpResponse
from django.middleware.gzip import GZipMiddleware
from django.utils import timezone, translation
from django.utils.cache import patch_vary_headers
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect

from multimind.accounts.keys import secret_in

API_PREFIXES = ("/api/v1/", "/v1/")
SIGN_IN_PREFIX = "/accounts/"
MONITOR_PATHS = ("/healthz", "/metrics")

POLICY = "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; frame-ancestors 'none'"


class InlineMiddleware(MiddlewareMixin):
    """Django runs each hook in a thread, in case it blocks. A subclass promises that `process_response` does not."""

    async def __acall__(self, request: HttpRequest) -> Any:
        return self.process_response(request, await self.get_response(request))  # type: ignore[misc]

    def process_response(self, request: HttpRequest, response: Any) -> Any:
        raise NotImplementedError


class Headers(InlineMiddleware, GZipMiddleware):
    """The content security policy, no caching unless a view asks for it, and compression of whole pages."""

    def process_response(self, request: HttpRequest, response: Any) -> Any:
        # Browsers apply form-action to redirects too, and signing in may redirect to an OpenID provider.
        forms = "" if request.path.startswith(SIGN_IN_PREFIX) else "; form-action 'self'"
        response.setdefault("Content-Security-Policy", POLICY + forms)
        response.setdefault("X-Content-Type-Options", "nosniff")
        response.setdefault("Cache-Control", "no-store")
        if response.streaming:
            return response
        response.setdefault("Content-Length", len(response.content))
        if response.get("Content-Type", "").startswith("text/html"):
            return GZipMiddleware.process_response(self, request, response)
        return response


class _BareHandler(BaseHandler):
    _view_middleware = _template_response_middleware = _exception_middleware = ()


class Shortcut(MiddlewareMixin):
    """Sends static files, monitors and calls with an API key straight to their views.

    They have no use for sessions, CSRF or messages, whose middleware costs over a dozen hops between threads.
    Monitors also reach each process past the proxy, over plain HTTP and by an address that is no allowed host.
    """

    def __init__(self, get_response: Callable) -> None:
        super().__init__(get_response)
        handler: Any = _BareHandler()
        self.direct = convert_exception_to_response(
            handler._get_response_async if self.async_mode else handler._get_response
        )

    def __call__(self, request: HttpRequest) -> Any:
        forget_preferences()
        keyed = request.path.startswith(API_PREFIXES) and secret_in(request.headers) is not None
        sessionless = keyed or request.path in MONITOR_PATHS or request.path.startswith(settings.STATIC_URL)
        return self.direct(request) if sessionless else self.get_response(request)


def forget_preferences(**signal: Any) -> None:
    """One person's language and time zone must not outlast their request."""
    translation.deactivate()
    timezone.deactivate()


class HtmxAnswers(InlineMiddleware):
    """Fits answers to htmx: a sign-in page replaces the whole window, and Django's messages arrive as toasts."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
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
