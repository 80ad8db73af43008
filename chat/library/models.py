import re
from operator import attrgetter
from typing import TYPE_CHECKING
from uuid import UUID, uuid5

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext as _
from pgvector.django import HalfVectorField

from chat.models import Attachment, Conversation, StoredFile
from identities.models import Agent
from multimind.accounts.models import User
from multimind.accounts.roles import among
from multimind.models import Record
from multimind.parsing.formats import Format, unit_of
from multimind.parsing.tables import cells_of
from multimind.privacy.models import Source

if TYPE_CHECKING:
    from chat.conversations.context import TurnContext

BULKY = ("cards", "sketches", "transcript", "database")  # a document's fields that are read only when wanted
PER_SCREEN = 60  # passages
_SHARED = Q(shared=True, read_again=False)


class DocumentQuerySet(models.QuerySet["Document"]):
    def kept(self) -> "DocumentQuerySet":
        """Those in a library, as opposed to the indexes of attachments."""
        return self.filter(attachment=None)

    def library_of(self, user: User, agent: Agent) -> "DocumentQuerySet":
        """The person's own documents with the agent, and those that its owner shares."""
        shared = _SHARED if agent.is_usable_by(user) else Q()
        return self.kept().filter(Q(user=user) | shared, agent=agent)

    def for_turn(self, context: "TurnContext") -> "DocumentQuerySet":
        """What a turn may read. Groups and temporary conversations get none of the person's own library."""
        attached = Attachment.objects.filter(message__conversation=context.conversation.pk, message__current=True)
        own = Q(user=context.user, attachment=None) if context.is_lasting_and_private else Q()
        return self.filter(_SHARED | own | Q(attachment__in=attached), agent=context.agent)

    def visible_to(self, user: User) -> "DocumentQuerySet":
        """All that the person may open. A private agent's shared documents reach a group while its owner is there."""
        joined = Conversation.objects.filter(memberships__user=user)
        hosted = joined.filter(group=True, memberships__user=models.F("agent__owner"))
        reached = Q(published=True) | Q(pk__in=hosted.values("agent"))
        usable = Q(agent__in=Agent.objects.filter(reached, among(user.role.agents)))
        own = Q(user=user, attachment=None)
        return self.filter(own | (_SHARED & usable) | Q(attachment__message__conversation__in=joined))


class DocumentManager(models.Manager["Document"]):
    def get_queryset(self) -> DocumentQuerySet:
        return DocumentQuerySet(self.model).defer(*BULKY)


class Document(Record):
    """A file in an agent's library or, with an `attachment`, only the index of that."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.DO_NOTHING, related_name="+")
    agent = models.ForeignKey(Agent, models.DO_NOTHING, related_name="+")
    attachment = models.OneToOneField(Attachment, models.DO_NOTHING, null=True, related_name="+")
    kept_from = models.ForeignKey(Source, models.DO_NOTHING, null=True, related_name="+")  # the turn that attached it
    shared = models.BooleanField(default=False)
    kept_local = models.BooleanField(default=False, db_default=False)  # by the person

    file = models.ForeignKey(StoredFile, models.DO_NOTHING, related_name="documents")
    name = models.CharField(max_length=200)
    media_type = models.CharField(max_length=100)
    size = models.PositiveIntegerField(default=0)
    digest = models.CharField(max_length=64, blank=True)
    pages = models.PositiveIntegerField(null=True)  # or sheets, slides or chapters, where the file has any

    pages_to_read = models.PositiveIntegerField(default=0)  # the last of its scanned ones
    transcript = ArrayField(models.TextField(), default=list)  # each page of a scan, as far as it is read
    read_again = models.BooleanField(default=False, db_default=False)  # until then its text may hold what is hidden
    problem = models.TextField(blank=True)  # why reading stopped
    unread = models.JSONField(default=dict, db_default={})  # as `multimind.parsing.layout.unread_in` finds in its text

    tables = ArrayField(models.TextField(), null=True)  # each described; null until `database` has been made
    database = models.BinaryField(default=b"", db_default=b"")  # of those tables, in SQLite's format

    passage_count = models.PositiveIntegerField(default=0)
    cards = models.BinaryField(default=b"")  # a packed `memory.index.catalogue.CARD` for each passage
    embedder = models.PositiveIntegerField(default=0)
    embedded = models.PositiveIntegerField(default=0)  # how many of the first passages that embedder has read
    sketches = models.BinaryField(default=b"")  # and their packed `memory.index.vectors.SKETCH`es

    KEPT_LOCAL = Q(kept_local=True) | Q(kept_from__kept_local=True) | Q(attachment__message__source__kept_local=True)

    objects = DocumentManager.from_queryset(DocumentQuerySet)()

    class Meta:
        ordering = ["created_at", "id"]

    @property
    def is_pdf(self) -> bool:
        return self.media_type == Format.PDF

    @property
    def may_have_tables(self) -> bool:
        return self.tables != [] and self.passage_count > 0

    @property
    def unit(self) -> str:
        return unit_of(self.media_type)

    def passage_id(self, number: int) -> UUID:
        return uuid5(self.pk, str(number))


class Passage(models.Model):
    """A stretch of one page. Put end to end, a document's passages give its text."""

    id = models.UUIDField(primary_key=True)
    document = models.ForeignKey(Document, models.DO_NOTHING, related_name="passages", db_index=False)
    number = models.PositiveIntegerField()
    page = models.PositiveIntegerField(null=True)
    heading = models.TextField(blank=True)  # those that it stands under, outermost first
    header = models.TextField(blank=True)  # of the table whose rows it holds
    text = models.TextField()
    vector = HalfVectorField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "number"], name="passage_once")]
        indexes = [models.Index(fields=["document", "page"], name="passage_page")]

    def get_absolute_url(self) -> str:
        """The screen of its document's text that it stands on."""
        query = {"page": self.number // PER_SCREEN + 1}
        return reverse("chat:document", args=[self.document_id], query=query, fragment=f"passage-{self.number}")

    def follows(self, other: "Passage") -> bool:
        """Whether it comes straight after the other, on the same page and under the same heading."""
        where = attrgetter("document_id", "page", "heading", "header")
        return self.number == other.number + 1 and where(self) == where(other)

    @property
    def rows(self) -> list[list[str]]:
        """A table's header and then its rows, as cells."""
        return [cells_of(line) for line in (*self.header.splitlines()[:1], *self.text.splitlines())]

    @property
    def paragraphs(self) -> list[tuple[bool, str]]:
        """Its prose in pieces, each with whether it is a heading."""
        pieces = re.split(r"^#{1,6} +(.*)", self.text, flags=re.MULTILINE)
        return [(bool(at % 2), piece.strip()) for at, piece in enumerate(pieces) if piece.strip()]

    @property
    def place(self) -> str:
        """Where it stands, in the person's words."""
        return " · ".join(filter(None, [self.page_name, self.heading.rpartition(" › ")[2]]))

    @property
    def page_name(self) -> str:
        wording = {
            "page": _("page %(number)d"),
            "sheet": _("sheet %(number)d"),
            "slide": _("slide %(number)d"),
            "chapter": _("section %(number)d"),
        }
        return wording[self.document.unit] % {"number": self.page} if self.page else ""


class PassageKeyword(models.Model):
    """Which passages in one block of a document use a term, and how often: packed `memory.index.keywords.POSTING`s."""

    document = models.ForeignKey(Document, models.DO_NOTHING, related_name="+", db_index=False)
    block = models.PositiveIntegerField()
    term = models.TextField(db_collation="C")
    postings = models.BinaryField()

    class Meta:
        db_table = "library_keyword"
        constraints = [models.UniqueConstraint(fields=["document", "term", "block"], name="passage_keyword_once")]
