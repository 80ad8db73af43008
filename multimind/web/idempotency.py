"""Reading a request's idempotency key, which services hand to `database.once`."""

from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter
from rest_framework.request import Request

HEADER = "Idempotency-Key"
FIELD = "idempotency_key"
MAX_KEY = 255
IDEMPOTENCY_KEY = OpenApiParameter(
    HEADER, str, OpenApiParameter.HEADER, description="A repeat with the same key gets what the first request made."
)


def key_of(request: HttpRequest | Request) -> str:
    """A request's idempotency key, which a program sends as a header and a page's form as a field."""
    key = request.headers.get(HEADER) or request.POST.get(FIELD, "")
    if len(key) > MAX_KEY:
        raise ValidationError(_("An idempotency key has at most %(limit)d characters.") % {"limit": MAX_KEY})
    return key
