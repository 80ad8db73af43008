"""What servers have refused lately, kept so that the console can tell the administrator."""

from collections.abc import Iterable
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from multimind.llm import amendments
from multimind.llm.events import Feature
from multimind.llm.models import Refusal

SHOWN_FOR = timedelta(days=3)
ADVICE = {
    Feature.TOOLS: _("Its server refused tools. Enable them there, or switch off “uses tools”."),
    Feature.SOME_TOOLS: _("Its server refused the definition of a tool, which was left out."),
    Feature.REASONING: _("Its thinking had to be changed or switched off. Set “thinking”, or allow a longer reply."),
    Feature.JSON: _("Its server refused the way of asking for JSON. Choose a simpler one for the provider."),
    Feature.SAMPLING: _("Its server refused a setting such as the temperature, which was left out."),
}


def record(provider: str, model: str, capabilities: Iterable[str]) -> None:
    rows = [Refusal(provider=provider, model=model, capability=name) for name in sorted(set(capabilities))]
    Refusal.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["provider", "model", "capability"], update_fields=["last_at"]
    )


def recent() -> QuerySet[Refusal]:
    return Refusal.objects.filter(last_at__gte=timezone.now() - SHOWN_FOR)


def clear(provider: str, model: str | None = None) -> None:
    """Forgets what a provider, or one of its models, refused under settings that have now changed."""
    amendments.forget_lessons()
    refusals = Refusal.objects.filter(provider=provider)
    (refusals if model is None else refusals.filter(model=model)).delete()
