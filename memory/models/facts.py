from datetime import date, datetime

from django.conf import settings
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils.functional import classproperty
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy
from pgvector.django import HalfVectorField

from identities.models import Agent, AgentSettings
from memory.models.statements import ShownTurn, Statement, StatementQuerySet
from multimind.accounts.models import User
from multimind.privacy.models import Source

MAX_FACT_LENGTH = 300


class FactReader(models.Model):
    """How the reading of one person's turns with one agent stands."""

    class Outcome(models.TextChoices):
        DONE = "done", _("The last reading succeeded.")
        UNREADABLE = "unreadable", _("Reading has stopped for now: the model's answer could not be understood.")
        UNANSWERED = "unanswered", _("Reading has stopped for now: the model did not answer.")
        NO_MODEL = "no_model", _("Reading has stopped for now: this agent may use no model that is fit for it.")
        OVER_QUOTA = "over_quota", _("Reading has stopped for now: your quota or budget is used up.")

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.DO_NOTHING, related_name="+", db_index=False)
    agent = models.ForeignKey(Agent, models.DO_NOTHING, related_name="+")
    paused = models.BooleanField(default=False)  # the reading of history; new turns are read all the same
    read_at = models.DateTimeField(null=True)
    outcome = models.CharField(max_length=10, choices=Outcome, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "agent"], name="fact_reader_once")]


class FactTurn(models.Model):
    """Whether a turn has been read for facts. One without a row is history that nobody has agreed to have read."""

    class State(models.TextChoices):
        QUEUED = "queued"
        READ = "read"
        ASIDE = "aside"  # it left the current branch before it was read
        EXCLUDED = "excluded"  # the person removed a fact that it gave, in a release that kept no `struck`

    source = models.OneToOneField(Source, models.DO_NOTHING, primary_key=True, related_name="+")
    reader = models.ForeignKey(FactReader, models.DO_NOTHING, related_name="turns")
    conversation_id = models.UUIDField(db_index=True)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    history = models.BooleanField(default=False)  # it was imported, or said before there were facts
    due_at = models.DateTimeField()
    failures = models.PositiveSmallIntegerField(default=0)
    struck = models.JSONField(default=list, db_default=[])  # where the words of facts that were removed start and end

    class Meta:
        indexes = [models.Index(fields=["reader", "due_at"], condition=models.Q(state="queued"), name="turn_to_read")]


class Subject(models.TextChoices):
    HEALTH = "health", _("Health and safety")
    PEOPLE = "people", _("People and pets")
    HOME = "home", pgettext_lazy("subject", "Home")
    WORK = "work", _("Work and study")
    TASTES = "tastes", _("Tastes and habits")
    PLANS = "plans", _("Plans")
    OTHER = "other", _("Other things")


class FactQuerySet(StatementQuerySet["Fact"]):
    def of(self, user: User, agent: Agent) -> "FactQuerySet":
        """Newest first."""
        return super().of(user, agent).order_by("-said_at", "-created_at", "id")

    def unreplaced(self) -> "FactQuerySet":
        """Those in view that nothing in view has replaced."""
        return self.filter(Q(replaced_by=None) | Q(stands_in=True), hidden=False)

    def current(self, today: date) -> "FactQuerySet":
        return self.unreplaced().exclude(ends_on__lt=today)

    def lent(self) -> "FactQuerySet":
        """Those that another agent or a group has on loan."""
        open_loans = {"fact": OuterRef("pk"), "ended": False}
        return self.filter(Exists(Loan.objects.filter(**open_loans)) | Exists(GroupLoan.objects.filter(**open_loans)))

    def distinct_statements(self) -> "FactQuerySet":
        """Leaves out hidden facts, repeats, and wordings that the person has corrected."""
        distinct = Q(replaced_by=None) | Q(stands_in=True) | ~Q(replaced_by__lineage=models.F("lineage"))
        return self.filter(distinct, hidden=False)


class Fact(Statement):
    """One thing about a person's life. Its repeats share its lineage, all but one row of which are replaced."""

    subject = models.CharField(max_length=10, choices=Subject, default=Subject.OTHER)
    quote = models.TextField(blank=True)
    turn = models.ForeignKey(FactTurn, models.DO_NOTHING, null=True, related_name="facts")  # which holds the quote
    said_at = models.DateTimeField()
    starts_on = models.DateField(null=True)  # a plan's first possible day
    ends_on = models.DateField(null=True)  # its last, or that of a passing state
    sensitive = models.BooleanField(default=False, db_default=False)  # it goes only with a message that bears on it
    own_words = models.BooleanField(default=False)  # the person added or corrected it
    is_news = models.BooleanField(default=False)  # the chat has yet to tell the person of it
    replaced_by = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="replaced")
    kept_local = models.BooleanField(default=False, db_default=False)  # by the person
    # Both follow from which turns are on the current branch: see `replacement.view_update`.
    hidden = models.BooleanField(default=False, db_default=False)
    stands_in = models.BooleanField(default=False, db_default=False)  # whatever replaced it is hidden

    KIND = "fact"
    objects = FactQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["user", "agent", "said_at"], name="fact_owner")]

    @classproperty
    def KEPT_LOCAL(cls) -> Q:
        """Its own agent's "local models only" binds a fact also where it is lent."""
        local_only = AgentSettings.objects.filter(user=OuterRef("user"), agent=OuterRef("agent"), local_only=True)
        return Q(kept_local=True) | Q(evidence__source__kept_local=True) | Q(Exists(local_only))

    @property
    def is_replaced(self) -> bool:
        return bool(self.replaced_by_id) and not self.stands_in

    @property
    def as_of(self) -> datetime:
        """When the person last vouched for it. Of two facts that contradict each other, the later holds."""
        return self.created_at if self.own_words else self.said_at

    @property
    def searched_text(self) -> str:
        return self.text if self.own_words else f"{self.text}\n{self.quote}"

    def is_over(self, today: date) -> bool:
        return self.ends_on is not None and self.ends_on < today


def is_local_turn() -> Q:
    """Whether a row's `source` is kept local, or holds the quote of a fact that the person keeps local."""
    quoting = Fact.objects.filter(turn=OuterRef("source"), kept_local=True)
    return Q(source__kept_local=True) | Q(Exists(quoting))


def local_turn_ids(user: User, agent: Agent) -> list[models.QuerySet]:
    """The same turns, of one person with one agent, without reading the others."""
    quoting = Fact.objects.filter(user=user, agent=agent, kept_local=True, turn__isnull=False)
    return [Source.objects.filter(Source.KEPT_LOCAL, user=user, agent_id=agent.pk).values("pk"), quoting.values("turn")]


class FactSource(ShownTurn):
    fact = models.ForeignKey(Fact, models.CASCADE, related_name="evidence", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["fact", "source"], name="fact_source_once")]


class FactVector(models.Model):
    fact = models.OneToOneField(Fact, models.CASCADE, primary_key=True, related_name="vector")
    embedder = models.PositiveIntegerField()
    vector = HalfVectorField()


class Loan(models.Model):
    """Lets another agent be told one fact. An ended loan is kept, so that a receipt can name who was sent the fact."""

    fact = models.ForeignKey(Fact, models.CASCADE, related_name="loans", db_index=False)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    ended = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["fact", "agent"], name="loan_once")]


class GroupLoan(models.Model):
    """Lets a group conversation be told one fact, with whose it is. Like a `Loan`, it is kept once it has ended."""

    fact = models.ForeignKey(Fact, models.CASCADE, related_name="group_loans", db_index=False)
    conversation_id = models.UUIDField(db_index=True)
    created_at = models.DateTimeField(auto_now_add=True)
    ended = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["fact", "conversation_id"], name="group_loan_once")]


class LoanOffer(models.Model):
    """The site has suggested lending a fact to an agent, which it does once."""

    fact = models.ForeignKey(Fact, models.CASCADE, related_name="offers", db_index=False)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    reply_id = models.UUIDField(null=True)  # under which it is shown, until the person answers

    class Meta:
        constraints = [models.UniqueConstraint(fields=["fact", "agent"], name="loan_offer_once")]
