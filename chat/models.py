"""Conversations and their messages. Foreign keys are `DO_NOTHING`: rows go only in an erasure, by `chat.stores`."""

import uuid

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Exists, F, OuterRef, Q
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.functional import classproperty
from django.utils.translation import gettext_lazy as _

from identities.models import Agent
from multimind.accounts.models import User
from multimind.llm.events import Feature
from multimind.llm.models import NAME_LENGTH, ChatModel
from multimind.models import Record
from multimind.privacy.models import Source


class ConversationQuerySet(models.QuerySet["Conversation"]):
    def for_user(self, user: User) -> "ConversationQuerySet":
        """The person's conversations, with their own marks on each."""
        names = ("pinned", "archived", "unread", "share_profile", "folder_id")
        marks = {name: F(f"memberships__{name}") for name in names}
        return self.filter(memberships__user=user).annotate(**marks).order_by("-pinned", "-updated_at", "id")


class Conversation(Record):
    class Origin(models.TextChoices):
        SITE = "site"
        API = "api"
        HEARTBEAT = "heartbeat"
        KEY = "key"  # what another program saved

    class Answers(models.TextChoices):
        ALWAYS = "always", _("Every message")
        NAMED = "named", _("Only when named")

    agent = models.ForeignKey(Agent, models.DO_NOTHING, related_name="+")
    model = models.ForeignKey(ChatModel, models.SET_NULL, null=True, related_name="+")  # in place of the agent's
    title = models.CharField(_("title"), max_length=200, blank=True)
    title_author = models.ForeignKey(settings.AUTH_USER_MODEL, models.DO_NOTHING, null=True, related_name="+")
    title_source = models.ForeignKey(Source, models.DO_NOTHING, null=True, related_name="+")
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.SITE)
    greeting = models.PositiveSmallIntegerField(default=1, db_default=1)  # the number of the one that it opened with
    temporary = models.BooleanField(default=False)
    group = models.BooleanField(default=False)
    web_search = models.BooleanField(default=False, db_default=False)
    answers = models.CharField(_("the agent answers"), max_length=10, choices=Answers, default=Answers.ALWAYS)
    agent_shown_at = models.DateTimeField(null=True)  # a group gets what a private agent had written of itself by then
    invitation_round = models.PositiveIntegerField(default=0)  # links from earlier rounds no longer work
    updated_at = models.DateTimeField(default=timezone.now)

    KEPT_LOCAL = Q(title_source__kept_local=True)

    objects = ConversationQuerySet.as_manager()


class Folder(Record):
    """Holds some of one person's conversations in their sidebar. No model is told of it."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.DO_NOTHING, related_name="+", db_index=False)
    name = models.CharField(_("name"), max_length=100)

    class Meta:
        ordering = [Lower("name"), "id"]
        constraints = [models.UniqueConstraint(fields=["user", "name"], name="folder_once")]

    def __str__(self) -> str:
        return self.name


class Membership(Record):
    """A person's place in a conversation. Only a group has several, and its host is the longest-standing member."""

    conversation = models.ForeignKey(Conversation, models.DO_NOTHING, related_name="memberships", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.DO_NOTHING, related_name="+")
    share_profile = models.BooleanField(_("share my profile"), default=False)
    pinned = models.BooleanField(default=False)
    archived = models.BooleanField(default=False)
    unread = models.BooleanField(default=False)
    folder = models.ForeignKey(Folder, models.SET_NULL, null=True, related_name="memberships")
    allowed_tools = ArrayField(models.CharField(max_length=64), default=list)

    class Meta:
        ordering = ["created_at", "id"]
        constraints = [models.UniqueConstraint(fields=["conversation", "user"], name="membership_once")]


class GroupNotice(Record):
    """Tells a group's members what one of them did to it. It has no `user` once that person has erased their part."""

    class Kind(models.TextChoices):
        HID = "hid"  # other people's messages, by changing the branch
        JOINED = "joined"
        RENAMED = "renamed"
        LEFT = "left"
        REMOVED = "removed"
        ENDED = "ended"  # the agent's part, by leaving as a private agent's owner

    conversation = models.ForeignKey(Conversation, models.DO_NOTHING, related_name="notices")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.DO_NOTHING, null=True, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    hidden_id = models.UUIDField(null=True)  # the last of the hidden messages; it may be gone
    dismissed = models.BooleanField(default=False)  # by the member who was removed

    class Meta:
        ordering = ["created_at", "id"]


class ChatRole(models.TextChoices):
    USER = "user"
    ASSISTANT = "assistant"


class Caveat(models.TextChoices):
    """What a person should know about a reply that did not fail."""

    RECALL_FAILED = "recall_failed", _("Memory could not be searched for this reply.")
    PROFILE_TRIMMED = "profile_trimmed", _("Some profile fields were left out for space.")
    FILES_LEFT_OUT = "files_left_out", _("Some of the agent's files were cut or left out for space.")
    MESSAGE_CUT = "message_cut", _("Your message was too long for this model, which saw only its start.")
    PASSAGES_ONLY = "passages_only", _("An attached file was not sent whole. Only passages of it were read.")
    WORDS_ONLY = "words_only", _("This model cannot see pictures. It was sent only the words that were read in them.")
    DOCUMENTS_FAILED = "documents_failed", _("Documents could not be searched for this reply.")
    KEPT_LOCAL = "kept_local", _("Some things that are kept local were not sent.")
    LENGTH = "length", _("The reply reached this model's length limit.")
    TOO_MANY_STEPS = "too_many_steps", _("The agent reached its limit of tool calls for one reply.")
    TOOLS_REFUSED = Feature.TOOLS.value, Feature.TOOLS.label
    SOME_TOOLS_REFUSED = Feature.SOME_TOOLS.value, Feature.SOME_TOOLS.label
    REASONING_REFUSED = Feature.REASONING.value, Feature.REASONING.label
    JSON_REFUSED = Feature.JSON.value, Feature.JSON.label
    SAMPLING_REFUSED = Feature.SAMPLING.value, Feature.SAMPLING.label


class MessageQuerySet(models.QuerySet["Message"]):
    def visible_to(self, user: User) -> "MessageQuerySet":
        return self.filter(conversation__memberships__user=user).defer("html")

    def of_author(self, user: User) -> "MessageQuerySet":
        """The person's own turns, replies included, in conversations that they are still in."""
        return self.visible_to(user).filter(user=user)

    def branch(self) -> "MessageQuerySet":
        return self.filter(current=True).defer("sent", "html").order_by("position")


class Message(Record):
    """A node of a conversation's tree. The `current` ones form the branch that is shown and remembered."""

    class Status(models.TextChoices):
        STREAMING = "streaming"
        COMPLETE = "complete"
        STOPPED = "stopped"
        FAILED = "failed"

    conversation = models.ForeignKey(Conversation, models.DO_NOTHING, related_name="messages", db_index=False)
    parent = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="children")
    position = models.PositiveIntegerField()  # above its parent's
    current = models.BooleanField(default=True)
    left_at = models.DateTimeField(null=True)  # when it last left the current branch

    # A reply shares these with the message that it answers.
    source = models.ForeignKey(Source, models.DO_NOTHING, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.DO_NOTHING, related_name="+")

    role = models.CharField(max_length=10, choices=ChatRole)
    content = models.TextField(blank=True)
    html = models.TextField(blank=True, db_default="", default="")  # `content` as it was last rendered
    html_stamp = models.CharField(
        max_length=64, blank=True, db_default="", default=""
    )  # of what that rendering depended on
    versions = ArrayField(models.PositiveIntegerField(), null=True)  # of the person's profiles, when they wrote this

    status = models.CharField(max_length=10, choices=Status, default=Status.COMPLETE)
    reasoning = models.TextField(blank=True)
    error = models.TextField(blank=True)
    caveats = ArrayField(models.CharField(max_length=30, choices=Caveat), default=list)
    heartbeat_at = models.DateTimeField(null=True)
    stop_requested = models.BooleanField(default=False)
    off_record = models.BooleanField(default=False)  # written with memory off, perhaps to a turn that is remembered
    sent = models.JSONField(default=dict)  # references to the parts of the prompt, never their text
    recalled = ArrayField(models.UUIDField(), default=list)  # the events among those parts

    model_name = models.CharField(max_length=NAME_LENGTH, blank=True, db_default="", default="")  # that wrote it
    asked_model_id = models.UUIDField(null=True)  # for this reply alone, in place of the conversation's
    edited = models.BooleanField(default=False, db_default=False)  # a reply that its turn's author has reworded
    as_written = models.BooleanField(default=False, db_default=False)  # its own turn sends it without stand-ins
    is_reminder = models.BooleanField(default=False, db_default=False)  # its `source` is the turn that set it

    # Its attachments and tool calls, on a message that comes from `chat.conversations.transcript`.
    files: list["Attachment"]
    calls: list["ToolCall"]
    # From its `sent`, likewise.
    provider: str | None
    was_local: bool | None
    hidden_at: list[list[int]] | None
    # From `chat.turn.footnotes`.
    citations: list
    could_borrow: list

    KEPT_LOCAL = Q(source__kept_local=True)

    objects = MessageQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["conversation", "position"]),
            models.Index(fields=["status"], condition=Q(status="streaming"), name="message_streaming"),
        ]


class StoredFile(models.Model):
    """The bytes of an attachment or a document. Copies share them, and they are erased with the last of those."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.DO_NOTHING, related_name="+")
    data = models.BinaryField()


class Attachment(Record):
    """A file sent with a message. A picture's `text` is the words that OCR found in it, if any."""

    message = models.ForeignKey(Message, models.DO_NOTHING, related_name="attachments")
    name = models.CharField(max_length=200)
    media_type = models.CharField(max_length=100)
    file = models.ForeignKey(StoredFile, models.DO_NOTHING, related_name="attachments")
    text = models.TextField(blank=True)
    unread = models.JSONField(default=dict, db_default={})  # as `multimind.parsing.layout.unread_in` finds in the text
    quoted = models.ForeignKey(Message, models.DO_NOTHING, null=True, related_name="+")  # whose words it passes on
    read_again = models.BooleanField(default=False, db_default=False)  # until then its text may hold what is hidden

    KEPT_LOCAL = Q(message__source__kept_local=True)

    class Meta:
        ordering = ["created_at", "id"]
        indexes = [models.Index(fields=["created_at"], condition=Q(read_again=True), name="attachment_to_read")]

    @property
    def is_picture(self) -> bool:
        return self.media_type.startswith("image/")


class ToolCall(Record):
    """An agent's use of a tool. One that wrote keeps the id of the revision that it made, in place of its arguments."""

    class Status(models.TextChoices):
        PENDING = "pending"
        RUNNING = "running"
        DONE = "done"
        STOPPED = "stopped"
        FAILED = "failed"
        REJECTED = "rejected"
        UNDONE = "undone"

    message = models.ForeignKey(Message, models.DO_NOTHING, related_name="tool_calls")
    tool = models.CharField(max_length=64)
    server = models.CharField(
        max_length=100, blank=True, db_default="", default=""
    )  # the name of where an outside call goes
    arguments = models.JSONField(default=dict)
    status = models.CharField(max_length=10, choices=Status)
    detail = models.TextField(blank=True)  # why it failed, or what a capability or an outside tool gave
    sources = models.JSONField(default=list, db_default=[])  # the web pages that it gave: `id`, `name`, `url`, `text`
    revision_id = models.UUIDField(null=True)
    heartbeat_at = models.DateTimeField(null=True)  # while it runs

    class Meta:
        ordering = ["created_at", "id"]
        indexes = [models.Index(fields=["heartbeat_at"], condition=Q(status="running"), name="running_calls")]


class Summary(Record):
    """Stands for a branch up to and including `through`, and so belongs to every turn until there."""

    conversation = models.ForeignKey(Conversation, models.DO_NOTHING, related_name="summaries")
    through = models.ForeignKey(Message, models.DO_NOTHING, related_name="+")
    text = models.TextField()

    @classproperty
    def KEPT_LOCAL(cls) -> Exists:
        covered = Q(conversation=OuterRef("conversation"), current=True, position__lte=OuterRef("through__position"))
        return Exists(Message.objects.filter(covered, Message.KEPT_LOCAL))
