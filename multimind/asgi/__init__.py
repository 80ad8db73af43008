"""The site as an ASGI application. Django handles no lifespan events, so a server must send none."""

import os

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "multimind.settings")
site = get_asgi_application()

# These need Django's models, which are loaded by now.
from multimind.asgi.middleware import AccessLog, BodyLimit  # noqa: E402

application = AccessLog(BodyLimit(site))
