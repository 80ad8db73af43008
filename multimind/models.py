import uuid

from django.db import models
from django.utils import timezone


class Record(models.Model):
    """A row with a public id and a time of creation, which an import may set."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True
