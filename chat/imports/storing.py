"""The one writer of what the readers yield.

It never replaces what the person or the agent wrote, except for a profile that is given whole.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from chat.imports.agents import agent_for, is_missed
from chat.imports.histories import conversation_store
from chat.imports.models import Import
from chat.imports.records import (
    AgentRecord,
    BlockRecord,
    ConversationRecord,
    ExportRow,
    FileRecord,
    LeftOut,
    Note,
    NotesRecord,
    ProfileRecord,
    Record,
    Skipped,
    SkipReason,
    TemplateRecord,
)
from chat.imports.restoring import row_restore
from chat.imports.tally import Tally
from identities.agents import paths
from identities.agents.choices import agent_settings_of
from identities.agents.files import file_write
from identities.models import Agent, ProfileTemplate
from identities.profiles import fields as profile_fields
from identities.profiles.services import profile_of, profile_save
from memory import blocks, notes
from multimind.errors import explain
from multimind.text import excerpt
from multimind.versions.models import Author, Entry, VersionedText
from multimind.versions.reading import history, load
from multimind.versions.writing import Value, Writer, lock, revise


def record_store(run: Import, record: Record) -> None:
    """Stores one record whole or not at all, and enters the outcome in `run`, which the caller saves."""
    if isinstance(record, Skipped):
        run.skip(record.reason, record.name, record.count)
        return
    try:
        with transaction.atomic():
            if isinstance(record, ExportRow):
                row_restore(run, record)
            else:
                _Storing(run).store(record)
    except LeftOut as left_out:
        run.skip(left_out.reason, left_out.name, left_out.count)
    except ValidationError as error:
        run.skip(SkipReason.REFUSED, f"{_name_of(record)}: {explain(error)}".removeprefix(": "))
    except PermissionDenied:
        run.skip(SkipReason.NOT_YOURS, _name_of(record))


def _name_of(record: Record) -> str:
    return next((getattr(record, field) for field in ("path", "title", "name") if hasattr(record, field)), "")[:100]


class _Storing(Tally):
    def __init__(self, run: Import) -> None:
        super().__init__(run)
        self.by = Writer(self.user, Author.IMPORT)
        self.agents: dict[AgentRecord, Agent] = {}  # one made just now cannot be found until the tally is entered

    def store(self, record: Record) -> None:
        match record:
            case AgentRecord():
                self.agent(record)
            case FileRecord() if record.content.strip():
                self.file(record)
            case ProfileRecord():
                self.profile(record)
            case TemplateRecord():
                self.template(record)
            case BlockRecord() if record.content.strip():
                self.block(record)
            case NotesRecord():
                self.notes(record, self.by)
            case ConversationRecord():
                self.conversation(record)
        self.enter()

    def agent(self, record: AgentRecord) -> Agent:
        if record not in self.agents:
            self.agents[record] = agent_for(self, record)
        return self.agents[record]

    def may_replace(self, versioned: VersionedText | None, content: str, name: str) -> bool:
        """Whether an import may write this text.

        A text is written if it is new, and what stands there came from an import too.
        """
        revisions = history(versioned) if versioned else []
        if any(revision.text == content for revision in revisions):
            self.skip(SkipReason.ALREADY, name)
        elif revisions and revisions[0].author != Author.IMPORT and revisions[0].text.strip():
            self.skip(SkipReason.CHANGED, name)
        else:
            return True
        return False

    def file(self, record: FileRecord) -> None:
        agent, path = self.agent(record.agent), paths.checked(record.path)
        # A skill that is here as a single file, as release 1.0 imported them, stays one.
        single = agent.files.filter(path=path.replace("/SKILL.md", ".md")).first() if paths.is_skill(path) else None
        path = single.path if single else path
        here = agent.files.filter(path=path).first()
        if (here and is_missed(here)) or self.may_replace(here, record.content, path):
            file = file_write(by=self.by, agent=agent, path=path, content=record.content)
            self.created["files"] += 1
            if file.current.is_new:
                self.revised(file.current, agent.pk)

    def profile(self, record: ProfileRecord) -> None:
        arriving = profile_fields.flatten(record.fields)
        if not arriving:
            return
        agent = self.agent(record.agent) if record.agent else None
        profile = profile_of(self.user, agent)
        if not record.whole:
            known = set(Entry.objects.filter(versioned=profile.id).values_list("name", "text"))
            theirs = {entry.name for entry in profile.current.entries if entry.author != Author.IMPORT}
            new = {name: text for name, text in arriving.items() if (name, text) not in known}
            for name in new.keys() & theirs:
                self.skip(SkipReason.CHANGED, profile_fields.label_of(name))
            if new and new.keys() <= theirs:
                return
            arriving = profile.current.fields | {name: text for name, text in new.items() if name not in theirs}
        revision = profile_save(by=self.by, agent=agent, fields=arriving)
        if revision.number == profile.version:
            self.skip(SkipReason.ALREADY, _("Profile"))
        else:
            self.revised(revision, agent.pk if agent else None, profiles=1)

    def template(self, record: TemplateRecord) -> None:
        fields = profile_fields.flatten(record.fields)
        if not fields or not record.name:
            self.skip(SkipReason.EMPTY, record.name)
            return
        template, created = ProfileTemplate.objects.get_or_create(user=self.user, name=record.name[:100])
        if created:
            lock(template)
            revision = revise(template, [Value(name, text) for name, text in fields.items()], by=self.by)
            self.revised(revision, None, profile_templates=1)
        else:
            same = load([template])[0].current.fields == fields
            self.skip(SkipReason.ALREADY if same else SkipReason.CHANGED, record.name)

    def block(self, record: BlockRecord) -> None:
        """Sets the block. What does not fit in it becomes a note."""
        agent = self.agent(record.agent)
        if record.name == "human" and not agent_settings_of(self.user, agent).remembers:
            self.skip(SkipReason.MEMORY_OFF, record.name)
            return
        content = record.content.strip()
        start = next(_parts(content, blocks.LIMITS[record.name]))
        if self.may_replace(blocks.block_of(record.name, user=self.user, agent=agent), start, record.name):
            revision = blocks.block_set(by=self.by, agent=agent, name=record.name, content=start)
            self.revised(revision, agent.pk, blocks=1)
        self.notes(NotesRecord(record.agent, [Note(content[len(start) :], record.name)]), self.by)

    def notes(self, record: NotesRecord, by: Writer) -> None:
        arriving = [Note(part, note.key) for note in record.notes for part in _parts(note.value, notes.MAX_VALUE)]
        if not arriving:
            return
        agent = self.agent(record.agent)
        if not agent_settings_of(self.user, agent).remembers:
            self.skip(SkipReason.MEMORY_OFF, _("Notes"), len(arriving))
            return
        standing = notes.notes_of(self.user, agent).fields
        past = list(
            Entry.objects.filter(versioned=notes.notebook_with(self.user, agent).id).values_list("name", "text")
        )
        new: dict[str, str] = {}
        taken, known, values = set(standing), set(past), {value for _key, value in past}
        for note in arriving:
            stem = " ".join(note.key.split())[: notes.MAX_KEY - 10].strip() or excerpt(note.value, [], 30)
            # A short value, such as "yes", may well stand under several keys.
            if (stem, note.value) in known or (note.value in values and (len(note.value) > 40 or not note.key)):
                self.skip(SkipReason.ALREADY, stem)
            elif len(taken) >= notes.MAX_NOTES:
                self.skip(SkipReason.TOO_MANY_NOTES, stem)
            elif (key := next(k for k in _numbered(stem) if k not in taken or (k, note.value) in known)) in taken:
                self.skip(SkipReason.ALREADY, key)
            else:
                new[key] = note.value
                taken.add(key)
                known.add((key, note.value))
                values.add(note.value)
        if new:
            self.revised(notes.notes_write(by=by, agent=agent, notes=new), agent.pk, notes=len(new))

    def conversation(self, record: ConversationRecord) -> None:
        messages = [message for message in record.messages if message.content]
        if not messages:
            self.skip(SkipReason.EMPTY, record.title)
            return
        added = conversation_store(self, self.agent(record.agent), replace(record, messages=messages))
        for said, message in zip(messages[len(messages) - len(added) :], added, strict=True):
            self.notes(NotesRecord(record.agent, said.notes), Writer(self.user, Author.AGENT, message.source_id))


def _numbered(key: str) -> Iterator[str]:
    yield key
    yield from (f"{key} ({number})" for number in count(2))


def _parts(text: str, size: int) -> Iterator[str]:
    """The text in pieces of at most that size, cut at the end of a line where there is one."""
    text, start = text.strip(), 0
    while start < len(text):
        end = start + size
        if end < len(text) and (line_end := text.rfind("\n", start + size // 2, end + 1)) > 0:
            end = line_end
        if part := text[start:end].strip():
            yield part
        start = end
