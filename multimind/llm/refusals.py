"""What servers have refused lately, kept so that the console can tell the administrator."""

from collections.abc import Iterable
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from multimind.llm.models import Refusal

SHOWN_FOR = timedelta(days=3)


def record(provider: str, model: str, capabilities: Iterable[str]) -> None:
    rows = [Refusal(provider=provider, model=model, capability=name) for name in sorted(set(capabilities))]
    Refusal.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["provider", "model", "capability"], update_fields=["last_at"]
    )


def recent() -> QuerySet[Refusal]:
    return Refusal.objects.filter(last_at__gte=timezone.now() - SHOWN_FOR)


def clear(provider: str, model: str | None = None) -> None:
    """Forgets what a provider, or one of its models, refused under settings that have now changed."""
    refusals = Refusal.objects.filter(provider=provider)
    (refusals if model is None else refusals.filter(model=model)).delete()
