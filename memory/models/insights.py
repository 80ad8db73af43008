from django.db import models
from django.utils.functional import classproperty
from django.utils.translation import gettext_lazy as _

from identities.models import Agent
from memory.models.events import Event
from memory.models.facts import is_local_turn
from memory.models.statements import ShownTurn, Statement, StatementQuerySet
from multimind.accounts.models import User

MAX_INSIGHTS = 10


class Confidence(models.TextChoices):
    HIGH = "high", _("High")
    MEDIUM = "medium", _("Medium")
    LOW = "low", _("Low")


class InsightQuerySet(StatementQuerySet["Insight"]):
    def current(self) -> "InsightQuerySet":
        """The insights that are not retired: pinned first, then the surest, then the newest."""
        doubt = models.Case(*(models.When(confidence=level, then=rank) for rank, level in enumerate(Confidence.values)))
        return self.filter(retired_at=None).order_by("-pinned", doubt, "-created_at", "id")

    def standing(self, user: User, agent: Agent) -> "InsightQuerySet":
        """The insights that reach the model, in the prompt's order. An unpinned one is hidden with any of its turns."""
        off_branch = Event.objects.filter(user=user, agent=agent, hidden=True).values("pk")
        hidden = models.Exists(Evidence.objects.filter(insight=models.OuterRef("pk"), source__in=off_branch))
        return self.of(user, agent).current().filter(models.Q(pinned=True) | ~hidden)[:MAX_INSIGHTS]


class Insight(Statement):
    """What kind of person this is. A correction, a confirmation or a loss of confidence retires the old row."""

    confidence = models.CharField(max_length=6, choices=Confidence)
    corrected = models.BooleanField(default=False)
    retired_at = models.DateTimeField(null=True)

    KIND = "insight"
    objects = InsightQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["user", "agent", "retired_at"], name="insight_owner")]

    @classproperty
    def KEPT_LOCAL(cls) -> models.Exists:
        return models.Exists(Evidence.objects.filter(is_local_turn(), insight=models.OuterRef("pk")))


class Evidence(ShownTurn):
    insight = models.ForeignKey(Insight, models.CASCADE, related_name="evidence", db_index=False)
    cited = models.BooleanField(default=False)  # the model pointed to it

    class Meta:
        constraints = [models.UniqueConstraint(fields=["insight", "source"], name="evidence_once")]
