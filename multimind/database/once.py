"""Making a thing once, however often the request for it arrives.

The new row's id is derived from the person and the request's idempotency key, so a repeat finds the row and nothing
else has to be stored.
"""

from typing import Any, TypeVar
from uuid import UUID, uuid4, uuid5

from django.db.models import Model
from django.utils.translation import gettext as _

from multimind.database.locks import hold_id
from multimind.errors import Conflict

M = TypeVar("M", bound=Model)


def claim(model: type[M], user: Model, key: str, **expected: Any) -> tuple[UUID, M | None]:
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
