from datetime import datetime
from uuid import UUID, uuid4

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from pgvector.django import HalfVectorField

from identities.models import Agent
from memory import fact_models  # noqa: F401
from multimind.accounts.models import User
from multimind.documents.models import Document
from multimind.models import Record
from multimind.privacy.models import Source

MAX_INSIGHTS = 10


class Block(Document):
    """A short text that is always in the prompt. `memory.blocks.key_of` says which columns name each kind."""

    class Name(models.TextChoices):
        PERSONA = "persona", _("Persona")
        HUMAN = "human", _("About you")
        WORKING_CONTEXT = "working_context", _("Working context")

    name = models.CharField(max_length=20, choices=Name)
    agent = models.ForeignKey(Agent, models.DO_NOTHING, related_name="+", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.DO_NOTHING, null=True, related_name="+")
    conversation_id = models.UUIDField(null=True, db_index=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["agent", "name", "user", "conversation_id"], name="block_once", nulls_distinct=False
            )
        ]


class Notebook(Document):
    """The keys and values that one agent keeps about one person."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.DO_NOTHING, related_name="+", db_index=False)
    agent = models.ForeignKey(Agent, models.DO_NOTHING, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "agent"], name="notebook_once")]


class EventIndex(models.Model):
    """One person's events with one agent. It numbers them with slots, by which the index knows them."""

    class Outcome(models.TextChoices):
        DONE = "done", _("The last analysis succeeded.")
        UNREADABLE = "unreadable", _("The last analysis failed: the model's answer could not be read.")
        UNANSWERED = "unanswered", _("The last analysis failed: the model did not answer.")
        NO_MODEL = "no_model", _("The last analysis failed: there is no model that this agent may use.")
        OVER_QUOTA = "over_quota", _("The last analysis failed: your daily quota was used up.")

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.DO_NOTHING, related_name="+", db_index=False)
    agent = models.ForeignKey(Agent, models.DO_NOTHING, related_name="+")
    next_slot = models.PositiveIntegerField(default=0)
    analysed_at = models.DateTimeField(null=True)
    outcome = models.CharField(max_length=10, choices=Outcome, blank=True)

    class Meta:
        db_table = "memory_shelf"
        constraints = [models.UniqueConstraint(fields=["user", "agent"], name="shelf_once")]


class EventQuerySet(models.QuerySet["Event"]):
    def of(self, user: User, agent: Agent) -> "EventQuerySet":
        """One person's events with one agent, newest first."""
        return self.filter(user=user, agent=agent).order_by("-created_at", "-slot")

    def within(self, since: datetime | None = None, until: datetime | None = None) -> "EventQuerySet":
        events = self.filter(created_at__gte=since) if since else self
        return events.filter(created_at__lt=until) if until else events

    def lacking_vectors(self, embedder: int) -> "EventQuerySet":
        # Two ranges can use the index, where "not equal" cannot.
        return self.filter(models.Q(embedder__lt=embedder) | models.Q(embedder__gt=embedder))


class Event(models.Model):
    """One whole turn. Its shelf holds the checked keys to the person and the agent."""

    source = models.OneToOneField(Source, models.DO_NOTHING, primary_key=True, related_name="+")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    agent = models.ForeignKey(Agent, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    conversation_id = models.UUIDField()
    said = models.TextField()
    replied = models.TextField()
    message_ids = ArrayField(models.UUIDField())
    created_at = models.DateTimeField()
    archived_at = models.DateTimeField(default=timezone.now)

    shelf = models.ForeignKey(EventIndex, models.DO_NOTHING, related_name="events", db_index=False)
    slot = models.PositiveIntegerField()
    thread = models.PositiveIntegerField()  # the first slot of the unbroken run of turns that this one continues
    card = models.BinaryField()  # a packed `index.catalogue.CARD`
    embedder = models.PositiveIntegerField(default=0)  # the key of the embedder that made all its chunks, if any has
    analysed = models.BooleanField(default=False)

    objects = EventQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["shelf", "slot"], name="event_slot_once")]
        indexes = [
            models.Index(fields=["user", "agent", "created_at", "slot"], name="event_timeline"),
            models.Index(fields=["shelf", "embedder"], name="event_embedder"),
            models.Index(fields=["shelf"], condition=models.Q(analysed=False), name="event_to_analyse"),
        ]

    @property
    def id(self) -> UUID:
        return self.source_id

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (self.said, self.replied)))


class Chunk(models.Model):
    """The vector of one stretch of an event."""

    class Side(models.IntegerChoices):
        SAID = 0
        REPLIED = 1
        BOTH = 2
        SENTENCE = 3  # one of the person's

    event = models.ForeignKey(Event, models.DO_NOTHING, related_name="chunks")
    shelf = models.ForeignKey(EventIndex, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    slot = models.PositiveIntegerField()
    embedder = models.PositiveIntegerField()
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    side = models.PositiveSmallIntegerField(choices=Side)
    vector = HalfVectorField()
    sketch = models.BinaryField()  # a packed `index.vectors.SKETCH`

    class Meta:
        indexes = [models.Index(fields=["shelf", "slot"], name="chunk_slot")]


class SpareChunk(models.Model):
    """A chunk of a turn that left the current branch, kept so that coming back embeds nothing. No search reads it."""

    source = models.ForeignKey(Source, models.DO_NOTHING, related_name="+")
    message_ids = ArrayField(models.UUIDField())  # which wording of the turn it stands for
    length = models.PositiveIntegerField()  # of that wording, since a reply can go on after an approval
    embedder = models.PositiveIntegerField()
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    side = models.PositiveSmallIntegerField(choices=Chunk.Side)
    vector = HalfVectorField()


class Keyword(models.Model):
    """Which events in one block of slots use a term, and how often: packed `index.keywords.POSTING`s."""

    shelf = models.ForeignKey(EventIndex, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    block = models.PositiveIntegerField()
    term = models.TextField(db_collation="C")
    postings = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["shelf", "block", "term"], name="keyword_once")]


class IndexBlock(models.Model):
    """The cards and sketches of one block of slots, end to end, so that recall reads few rows."""

    shelf = models.ForeignKey(EventIndex, models.DO_NOTHING, related_name="+", db_index=False)
    block = models.PositiveIntegerField()
    cards = models.BinaryField()
    embedder = models.PositiveIntegerField()
    sketches = models.BinaryField()

    class Meta:
        db_table = "memory_drawer"
        constraints = [models.UniqueConstraint(fields=["shelf", "block"], name="drawer_once")]


class Confidence(models.TextChoices):
    HIGH = "high", _("High")
    MEDIUM = "medium", _("Medium")
    LOW = "low", _("Low")


class InsightQuerySet(models.QuerySet["Insight"]):
    def of(self, user: User, agent: Agent) -> "InsightQuerySet":
        return self.filter(user=user, agent=agent)

    def current(self) -> "InsightQuerySet":
        """The insights that are not retired: pinned first, then the surest, then the newest."""
        doubt = models.Case(*(models.When(confidence=level, then=rank) for rank, level in enumerate(Confidence.values)))
        return self.filter(retired_at=None).order_by("-pinned", doubt, "-created_at", "id")

    def standing(self, user: User, agent: Agent) -> "InsightQuerySet":
        """The insights that reach the model, in the prompt's order."""
        return self.of(user, agent).current()[:MAX_INSIGHTS]


class Insight(Record):
    """What kind of person this is. A row's wording never changes, so that old replies can show what they were sent.

    A correction, a confirmation or a loss of confidence is a new row of the same `lineage`, which retires the old.
    """

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.DO_NOTHING, related_name="+", db_index=False)
    agent = models.ForeignKey(Agent, models.DO_NOTHING, related_name="+")
    text = models.TextField()
    confidence = models.CharField(max_length=6, choices=Confidence)
    pinned = models.BooleanField(default=False)
    corrected = models.BooleanField(default=False)
    lineage = models.UUIDField(default=uuid4)
    retired_at = models.DateTimeField(null=True)

    objects = InsightQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["user", "agent", "retired_at"], name="insight_owner")]


class Evidence(models.Model):
    """A turn that the model was shown for an insight. It is `cited` if the model pointed to it."""

    insight = models.ForeignKey(Insight, models.CASCADE, related_name="evidence", db_index=False)
    source = models.ForeignKey(Source, models.DO_NOTHING, related_name="+")
    cited = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["insight", "source"], name="evidence_once")]
