"""Making a thing once, however often the request for it arrives.

A request may carry a key. The new row's id is derived from the person and that key, so a repeat finds the row and
nothing else has to be stored.
"""

from typing import Any, TypeVar
from uuid import UUID, uuid4, uuid5

from django.core.exceptions import ValidationError
from django.db.models import Model
from django.http import HttpRequest
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter
from rest_framework.request import Request

from multimind.accounts.models import User
from multimind.errors import Conflict
from multimind.privacy.locks import hold_id

M = TypeVar("M", bound=Model)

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


def claim(model: type[M], user: User, key: str, **expected: Any) -> tuple[UUID, M | None]:
    """Returns the id for the new row, and the row if this key has made it already. Call it in a transaction.

    A repeat that arrives meanwhile waits for that transaction. One whose row is not as `expected` is refused.
    """
    if not key:
        return uuid4(), None
    id = uuid5(user.pk, f"{model._meta.db_table}:{key!a}")
    hold_id(id)
    made = model._default_manager.filter(pk=id).first()
    if made and any(getattr(made, name) != value for name, value in expected.items()):
        raise Conflict(_("This idempotency key was used for a different request."))
    return id, made
