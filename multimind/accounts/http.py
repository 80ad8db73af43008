from django.http import HttpRequest
from django_htmx.middleware import HtmxDetails

from multimind.accounts.models import User


class SignedInRequest(HttpRequest):
    """What a page's view gets, since `PersonMiddleware` turns everyone else away."""

    user: User
    htmx: HtmxDetails
