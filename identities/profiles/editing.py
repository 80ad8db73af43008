"""A profile while the person edits it: the rows of the form, which go back and forth until they are saved."""

import zlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import Q
from django.utils.translation import gettext as _

from identities.models import Agent, Profile, ProfileTemplate
from identities.profiles.fields import BASIC, WELL_KNOWN, canonical, label_of
from identities.profiles.services import profile_of, profile_save
from multimind.accounts.models import User
from multimind.database.locks import writing
from multimind.versions.diffs import FieldChange, field_changes
from multimind.versions.models import Entry, Revision
from multimind.versions.reading import revision_at
from multimind.versions.writing import Writer, copies

PROSE_FIELDS = ("description", "notes", "background")
ONE_LINE = 50


@dataclass
class FieldRow:
    name: str
    text: str = ""
    important: bool = False
    shared: str = ""  # the inherited value that applies while `text` is empty

    @property
    def checksum(self) -> str:
        return str(zlib.crc32(f"{self.name}:{self.text}".encode()))

    @property
    def label(self) -> str:
        return label_of(self.name)

    @property
    def is_well_known(self) -> bool:
        return self.name in WELL_KNOWN

    @property
    def is_prose(self) -> bool:
        return self.name in PROSE_FIELDS or "\n" in self.text or len(self.text) > ONE_LINE


@dataclass
class ProfileEdit:
    user: User
    agent: Agent | None
    version: int
    rows: list[FieldRow]
    origins: list[UUID] = field(default_factory=list)  # the profiles and templates that values were copied from
    unshared: list[str] = field(default_factory=list)  # the inherited fields whose rows were removed
    stored: list[str] = field(default_factory=list)  # the checksums of the rows that came from the store

    @classmethod
    def of(cls, user: User, agent: Agent | None) -> "ProfileEdit":
        """The stored fields in their order, with the missing basic ones fitted in ahead of any others."""
        current = profile_of(user, agent).current
        names, place = list(current.fields), 0
        for name in BASIC:
            if name not in names:
                names.insert(place, name)
            if set(names[: names.index(name)]) <= set(BASIC):
                place = max(place, names.index(name) + 1)
        draft = cls(user, agent, current.number, [FieldRow(name, current.fields.get(name, "")) for name in names])
        draft.stored = _checksums(current.fields)
        draft.show_inherited()
        for row in draft.rows:
            row.important = row.name in current.marks.get("important", ())
        return draft

    @property
    def fields(self) -> dict[str, str]:
        return {row.name: row.text for row in self.rows if row.text}

    @property
    def important(self) -> list[str]:
        return [row.name for row in self.rows if row.important]

    @property
    def unused_well_known(self) -> list[FieldRow]:
        return [FieldRow(name) for name in WELL_KNOWN if all(row.name != name for row in self.rows)]

    def row(self, name: str) -> FieldRow:
        """The row of that name, added if need be. A nameless row is always a new one."""
        for row in self.rows:
            if name and row.name == name:
                return row
        self.rows.append(FieldRow(name))
        return self.rows[-1]

    def move(self, place: int, step: int) -> FieldRow:
        row = self.rows.pop(place)
        self.rows.insert(max(place + step, 0), row)
        return row

    def remove(self, place: int) -> None:
        row = self.rows.pop(place)
        if row.shared:
            self.unshared.append(row.name)

    @property
    def inherit(self) -> list[str]:
        ticked = profile_of(self.user, self.agent).current.marks.get("inherit", ())
        return [name for name in ticked if name not in self.unshared]

    def show_inherited(self) -> None:
        if inherit := self.inherit:
            for name, text in profile_of(self.user, None).current.fields.items():
                if name in inherit:
                    self.row(name).shared = text

    def take(self, origin: Profile | ProfileTemplate, *, replace: bool) -> None:
        for name, text in origin.current.fields.items():
            row = self.row(name)
            row.text = text if replace else row.text or text
        self.origins.append(origin.id)

    def catch_up(self) -> list[FieldChange]:
        """Takes in what was saved elsewhere meanwhile, except where this draft has changed the same field."""
        profile, mine = profile_of(self.user, self.agent), self.fields
        then = revision_at(profile, self.version if self.version <= profile.version else 0)
        changes = field_changes(then.fields, profile.current.fields)
        for change in changes:
            if mine.get(change.name, "") == change.old:
                self.row(change.name).text = change.new
        # An erased value has left the old versions too, so only its checksum tells that it was not typed here.
        for row in self.rows:
            now = profile.current.fields.get(row.name, "")
            if row.checksum in self.stored and row.text != now:
                changes = [*(each for each in changes if each.name != row.name), FieldChange(row.name, row.text, now)]
                row.text = now
        self.stored = _checksums(profile.current.fields)
        marked_then, marked_now = (set(r.marks.get("important", ())) for r in (then, profile.current))
        for row in self.rows:
            if row.name in marked_then ^ marked_now:
                row.important = row.name in marked_now
        self.version = profile.version
        return changes

    def save(self) -> Revision:
        stored = profile_of(self.user, self.agent).current.fields
        for row in self.rows:
            row.name = row.name if row.name in stored or row.shared else canonical(row.name)
        for name, count in Counter(row.name for row in self.rows if row.name and row.text).items():
            if count > 1:
                raise ValidationError(_("Two fields are called “%(field)s”. Rename one.") % {"field": label_of(name)})
        with writing(self.user.pk):
            own_versioneds = Q(versioned__profile__user=self.user) | Q(versioned__profiletemplate__user=self.user)
            return profile_save(
                by=Writer(self.user),
                agent=self.agent,
                fields=self.fields,
                important=self.important,
                inherit=self.inherit,
                version=self.version,
                copied=copies(list(Entry.objects.filter(own_versioneds, versioned__in=self.origins))),
            )


def _checksums(fields: Mapping[str, str]) -> list[str]:
    return [FieldRow(name, text).checksum for name, text in fields.items()]
