from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils.functional import cached_property
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from chat.imports.records import ImportFormat, SkipReason
from identities.models import Agent
from multimind.models import Record
from multimind.privacy.models import Cause, Erasure, Source
from multimind.text import excerpt, storable

NAMES_PER_REASON = 20

COUNTED = {
    "agents": _("Agents"),
    "conversations": _("Conversations"),
    "folders": _("Folders"),
    "messages": _("Messages"),
    "attachments": _("Attachments"),
    "documents": _("Documents"),
    "canvases": _("Canvases"),
    "reminders": _("Reminders"),
    "profiles": _("Profiles"),
    "profile_templates": _("Saved profiles"),
    "files": _("Agent files"),
    "blocks": _("Core blocks"),
    "notes": _("Notes"),
    "facts": _("Facts"),
    "insights": _("Insights"),
}

# The revisions that an undone import wrote, or an erasure added. Others that are taken back belong to a turn.
UNDONE_REVISION = models.Q(taken_back=True, source_id=None)


@dataclass(frozen=True)
class Omission:
    code: str
    reason: str
    count: int
    names: list[str]


@dataclass(frozen=True)
class Preference:
    name: str  # of the field in the API
    value: Any
    text: str


class Import(Record):
    """One upload, with its progress and its report.

    `file_name`, `error` and `skipped_names` can quote the upload, so every erasure of the person's clears them.
    """

    class Status(models.TextChoices):
        PENDING = "pending", _("Importing")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        UNDOING = "undoing", _("Undoing")
        UNDONE = "undone", _("Undone")

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.DO_NOTHING, related_name="+")
    agent_id = models.UUIDField(null=True)  # the person's choice, for a file that names no agent
    with_erased = models.BooleanField(default=False, db_default=False)  # bring back what was erased since an export
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    format = models.CharField(max_length=20, choices=ImportFormat, blank=True)
    size = models.BigIntegerField(default=0)
    total = models.PositiveIntegerField(null=True)  # records in the upload, once all have been read without fault
    position = models.PositiveIntegerField(default=0)  # records dealt with; a job that was cut goes on from here
    created = models.JSONField(default=dict)
    skipped = models.JSONField(default=dict)  # how many, by reason
    file_name = models.CharField(max_length=255, blank=True)
    error = models.TextField(blank=True)
    skipped_names = models.JSONField(default=dict)  # the first few, by reason
    settings = models.JSONField(default=dict, encoder=DjangoJSONEncoder)  # the account's fields that it set
    suggestions = models.JSONField(default=dict)  # those that it left to the person, since they erase or share

    agents: list[Agent]  # set by `services.with_agents`

    class Meta:
        ordering = ["-created_at"]

    def skip(self, reason: SkipReason, name: str, count: int = 1) -> None:
        """Enters in the report something that was left out."""
        self.skipped[reason] = self.skipped.get(reason, 0) + count
        shown, names = excerpt(storable(name[:1000]), []), self.skipped_names.get(reason, [])
        if shown and shown not in names and len(names) < NAMES_PER_REASON:
            self.skipped_names[reason] = [*names, shown]

    @cached_property
    def erased(self) -> dict[str, set[str]]:
        """What is to stay away, from the ledger: ids by kind. What an undo took may be imported again."""
        ids: dict[str, set[str]] = defaultdict(set)
        lines = Erasure.objects.filter(person_id=self.user_id).exclude(cause=Cause.IMPORT_UNDONE)
        for items, taken in () if self.with_erased else lines.values_list("items", "taken"):
            for kind, listed in [*items.items(), *taken.items()]:
                ids[kind].update(listed)
        return ids

    @property
    def is_busy(self) -> bool:
        return self.status in (self.Status.PENDING, self.Status.UNDOING)

    @property
    def can_be_undone(self) -> bool:
        return self.status == self.Status.PENDING or (bool(self.created) and self.status in ("done", "failed"))

    @property
    def cause(self) -> str:
        if self.status != self.Status.FAILED:
            return ""
        return self.error or str(_("An erasure stopped this import, or removed the details of why it failed."))

    @property
    def counts(self) -> list[tuple[str, int]]:
        return [(str(name), self.created[kind]) for kind, name in COUNTED.items() if self.created.get(kind)]

    @property
    def settings_taken(self) -> list[Preference]:
        """What the import set, always in the same order."""
        sentences = {
            "language": _("Your language is now %(value)s."),
            "timezone": _("Your time zone is now %(value)s."),
            "memory_enabled": _("Memory is now switched off."),
            "suggests_loans": _("Loans are no longer suggested."),
            "quiet_from": _("Quiet hours now start at %(value)s."),
            "quiet_until": _("Quiet hours now end at %(value)s."),
        }
        return _worded(self.settings, sentences)

    @property
    def settings_suggested(self) -> list[Preference]:
        """What the export had, and the import left for the person to choose."""
        sentences = {
            "keep_days": ngettext(
                "The exported account erased conversations after %(value)d idle day. That was not switched on here.",
                "The exported account erased conversations after %(value)d idle days. That was not switched on here.",
                self.suggestions.get("keep_days", 0),
            ),
            "stand_ins": _("Stand-ins were switched off in the export. Here they are on until you say otherwise."),
            "published": _("Agents that were published have come back private."),
            "heartbeat_enabled": _("Agents that wrote to you unprompted will not do so here until you allow it."),
        }
        return _worded(self.suggestions, sentences)

    @property
    def omissions(self) -> list[Omission]:
        return [
            Omission(code, str(reason), self.skipped[code], self.skipped_names.get(code, []))
            for code, reason in SkipReason.choices
            if code in self.skipped
        ]


def _worded(values: dict[str, Any], sentences: dict[str, Any]) -> list[Preference]:
    return [
        Preference(name, values[name], sentence % {"value": _shown(name, values[name])})
        for name, sentence in sentences.items()
        if name in values
    ]


def _shown(name: str, value: Any) -> Any:
    if name == "language":
        return str(dict(settings.LANGUAGES).get(value, value))
    return value[: len("00:00")] if name.startswith("quiet_") else value


class Piece(models.Model):
    """Part of an upload. It is in the database because the worker may be on another machine."""

    run = models.ForeignKey(Import, models.CASCADE, related_name="pieces", db_index=False)
    number = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="upload_piece_once")]


class Addition(models.Model):
    """Something that an import added: what undo takes away, and how a later import knows it. It holds no text."""

    class Kind(models.TextChoices):
        AGENT = "agent"
        CONVERSATION = "conversation"
        MESSAGE = "message"
        REVISION = "revision"
        INSIGHT = "insight"
        FACT = "fact"
        SETTING = "setting"
        FOLDER = "folder"
        DOCUMENT = "document"
        WORD = "word"

    run = models.ForeignKey(Import, models.CASCADE, related_name="additions")
    kind = models.CharField(max_length=12, choices=Kind)
    object_id = models.UUIDField()
    agent_id = models.UUIDField(null=True)
    key = models.UUIDField(null=True, db_index=True)  # a digest, which includes the person's id
    # A message's row goes with its turn, so the digest never outlives the words that it was made from.
    source = models.ForeignKey(Source, models.DO_NOTHING, null=True, related_name="+")
    conversation_id = models.UUIDField(null=True, db_index=True)
    position = models.PositiveIntegerField(null=True)
