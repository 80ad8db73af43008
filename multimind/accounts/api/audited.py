"""What the administrators' routes share."""

from typing import Any

from django.contrib.admin.models import ADDITION, DELETION
from django.db import transaction
from rest_framework import generics

from multimind.accounts.administration import audit
from multimind.accounts.api.access import IsAdministrator
from multimind.web.api import caller


def with_changes(serializer: Any) -> Any:
    """The serializer's row, or a new one, as the request would have it. A service checks and saves it."""
    row = serializer.instance or serializer.Meta.model()
    for field in row._meta.fields:
        if field.name in serializer.validated_data:
            setattr(row, field.name, serializer.validated_data[field.name])
    return row


class Audited(generics.GenericAPIView):
    """A view for administrators only, which enters every write in the audit log, as the console's pages do.

    A view whose writes go through a service overrides `save` or `remove`.
    """

    permission_classes = [IsAdministrator]
    http_method_names = ["get", "head", "post", "patch", "delete"]
    lookup_value_converter = "uuid"

    def save(self, serializer: Any) -> None:
        serializer.save()

    def remove(self, instance: Any) -> None:
        instance.delete()

    @transaction.atomic
    def perform_create(self, serializer: Any) -> None:
        self.save(serializer)
        audit(caller(self.request), serializer.instance, [{"added": {}}], ADDITION)

    @transaction.atomic
    def perform_update(self, serializer: Any) -> None:
        self.save(serializer)
        audit(caller(self.request), serializer.instance, [{"changed": {"fields": list(serializer.validated_data)}}])

    @transaction.atomic
    def perform_destroy(self, instance: Any) -> None:
        audit(caller(self.request), instance, "", DELETION)
        self.remove(instance)
