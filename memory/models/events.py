from datetime import date, datetime, time, timedelta
from uuid import UUID

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import TruncDate
from django.utils import timezone
from django.utils.functional import classproperty
from django.utils.translation import gettext_lazy as _
from pgvector.django import HalfVectorField

from identities.models import Agent
from memory.models.facts import is_local_turn
from multimind.accounts.models import User
from multimind.privacy.models import Source


class EventIndex(models.Model):
    """One person's events with one agent. It numbers them with slots, by which the index knows them."""

    class Outcome(models.TextChoices):
        DONE = "done", _("The last analysis succeeded.")
        UNREADABLE = "unreadable", _("The last analysis failed: the model's answer could not be read.")
        UNANSWERED = "unanswered", _("The last analysis failed: the model did not answer.")
        NO_MODEL = "no_model", _("The last analysis failed: there is no model that this agent may use.")
        OVER_QUOTA = "over_quota", _("The last analysis failed: your quota or budget was used up.")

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
        """One person's events with one agent that are in view, newest first."""
        return self.filter(user=user, agent=agent, hidden=False).order_by("-created_at", "-slot")

    def within(self, since: datetime | None = None, until: datetime | None = None) -> "EventQuerySet":
        events = self.filter(created_at__gte=since) if since else self
        return events.filter(created_at__lt=until) if until else events

    def activity(self, user: User, agent: Agent, days: int = 90) -> dict[date, int]:
        """How many events each of the last days has, in the person's zone, oldest first."""
        first = user.today - timedelta(days - 1)
        recent = self.of(user, agent).within(since=datetime.combine(first, time.min, user.zone))
        by_day = recent.order_by().annotate(day=TruncDate("created_at", tzinfo=user.zone)).values_list("day")
        counts = dict(by_day.annotate(models.Count("pk")))
        return {day: counts.get(day, 0) for day in (first + timedelta(step) for step in range(days))}

    def lacking_vectors(self, embedder: int) -> "EventQuerySet":
        # Two ranges can use the index, where "not equal" cannot.
        return self.filter(models.Q(embedder__lt=embedder) | models.Q(embedder__gt=embedder))


class Event(models.Model):
    """One whole turn. Its index holds the checked keys to the person and the agent."""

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

    index = models.ForeignKey(EventIndex, models.DO_NOTHING, related_name="events", db_index=False)
    slot = models.PositiveIntegerField()
    thread = models.PositiveIntegerField()  # the first slot of the unbroken run of turns that this one continues
    card = models.BinaryField()  # a packed `index.catalogue.CARD`
    embedder = models.PositiveIntegerField(default=0)  # the key of the embedder that made all its chunks, if any has
    analysed = models.BooleanField(default=False)
    hidden = models.BooleanField(default=False, db_default=False)  # its turn is off the current branch

    objects = EventQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["index", "slot"], name="event_slot_once")]
        indexes = [
            models.Index(fields=["user", "agent", "created_at", "slot"], name="event_timeline"),
            models.Index(fields=["index", "embedder"], name="event_embedder"),
            models.Index(fields=["index"], condition=models.Q(analysed=False), name="event_to_analyse"),
            models.Index(fields=["user", "agent"], condition=models.Q(hidden=True), name="event_hidden"),
        ]

    @classproperty
    def KEPT_LOCAL(cls) -> models.Q:
        return is_local_turn()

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
    index = models.ForeignKey(EventIndex, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    slot = models.PositiveIntegerField()
    embedder = models.PositiveIntegerField()
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    side = models.PositiveSmallIntegerField(choices=Side)
    vector = HalfVectorField()
    sketch = models.BinaryField()  # a packed `index.vectors.SKETCH`

    class Meta:
        indexes = [models.Index(fields=["index", "slot"], name="chunk_slot")]


class Keyword(models.Model):
    """Which events in one block of slots use a term, and how often: packed `index.keywords.POSTING`s."""

    index = models.ForeignKey(EventIndex, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    block = models.PositiveIntegerField()
    term = models.TextField(db_collation="C")
    postings = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["index", "block", "term"], name="keyword_once")]


class IndexBlock(models.Model):
    """The cards and sketches of one block of slots, end to end, so that recall reads few rows."""

    index = models.ForeignKey(EventIndex, models.DO_NOTHING, related_name="+", db_index=False)
    block = models.PositiveIntegerField()
    cards = models.BinaryField()
    embedder = models.PositiveIntegerField()
    sketches = models.BinaryField()

    class Meta:
        db_table = "memory_drawer"
        constraints = [models.UniqueConstraint(fields=["index", "block"], name="drawer_once")]
