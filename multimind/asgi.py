"""The site as an ASGI application. Django handles no lifespan events, so a server must send none."""

import os

from django.core.asgi import get_asgi_application

from multimind.runtime.access_log import AccessLog
from multimind.runtime.body_limit import BodyLimit

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "multimind.settings")

application = AccessLog(BodyLimit(get_asgi_application()))
