"""The site as an ASGI application. Django handles no lifespan events, so a server must send none."""

import os

import django
from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIHandler
from django.http import HttpRequest, HttpResponseBase


class Site(ASGIHandler):
    """Runs the middleware and the view, which are all synchronous, in one visit to the request's thread.

    Django's own handler goes back to the event loop before each hook, the view and its rendering.
    """

    def load_middleware(self, is_async: bool = False) -> None:
        super().load_middleware(is_async=False)

    async def get_response_async(self, request: HttpRequest) -> HttpResponseBase:
        return await sync_to_async(self.get_response)(request)


os.environ.setdefault("DJANGO_SETTINGS_MODULE", "multimind.settings")
django.setup(set_prefix=False)

# These need Django's models, which are loaded by now.
from multimind.asgi.middleware import AccessLog, BodyLimit  # noqa: E402

application = AccessLog(BodyLimit(Site()))
