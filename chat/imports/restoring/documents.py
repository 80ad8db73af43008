"""Profiles, files, blocks and notes, each with its history and the turns that its lines came from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from chat.imports.readers.values import Json, array, mapping, moment, objects, text, verbatim
from chat.imports.records import ExportRow, LeftOut, Reason
from chat.imports.restoring.ids import agent_of, found, parsed, sources_found
from chat.imports.tally import Tally
from chat.models import Conversation
from identities import files, paths
from identities.fields import check_limits
from identities.models import AgentFile, Profile, ProfileTemplate
from memory import blocks, notes
from memory.models import Block, Notebook
from multimind.documents.models import Author, Document, Revision
from multimind.documents.reading import history
from multimind.documents.writing import Value, Writer, copies, lock, revise


@dataclass(frozen=True)
class _Version:
    values: list[Value]
    author: Author
    at: datetime | None
    marks: dict[str, list[str]]


def profile_restore(tally: Tally, row: ExportRow) -> None:
    agent = agent_of(tally, row.fields["agent_id"]) if row.fields.get("agent_id") else None
    profile, _created = Profile.objects.get_or_create(user=tally.run.user, agent=agent)
    _restore(tally, profile, row.fields, _("Profile"), lambda now: check_limits(now.fields))
    tally.created["profiles"] += 1


def template_restore(tally: Tally, row: ExportRow) -> None:
    name = text(row.fields.get("name"))[:100] or _("Imported")
    template, _created = ProfileTemplate.objects.get_or_create(user=tally.run.user, name=name)
    _restore(tally, template, row.fields, name, lambda now: check_limits(now.fields))
    tally.created["profile_templates"] += 1


def file_restore(tally: Tally, row: ExportRow) -> None:
    agent, path = agent_of(tally, row.fields.get("agent_id")), paths.checked(text(row.fields.get("path")))
    files.require_owner(tally.run.user, agent)
    file, _created = AgentFile.objects.get_or_create(agent=agent, path=path)
    _restore(tally, file, row.fields, path, lambda now: _at_most(files.MAX_CHARACTERS, len(now.text)))
    file.deleted, file.enabled = bool(row.fields.get("deleted")), not path.startswith("capabilities/")
    file.save(update_fields=["deleted", "enabled"])
    _at_most(files.MAX_FILES, agent.files.filter(deleted=False).count())
    tally.created["files"] += not file.deleted


def block_restore(tally: Tally, row: ExportRow) -> None:
    user, name, conversation_id = tally.run.user, text(row.fields.get("name")), None
    agent = agent_of(tally, row.fields.get("agent_id"))
    if name == Block.Name.PERSONA:
        files.require_owner(user, agent)
    elif name == Block.Name.HUMAN and not user.memory_enabled:
        raise LeftOut(Reason.MEMORY_OFF, name)
    elif name == Block.Name.WORKING_CONTEXT:
        own = Conversation.objects.filter(memberships__user=user, agent=agent, group=False)
        if not (conversation_id := next(iter(found(tally, own, [row.fields.get("conversation_id")]).values()), None)):
            raise LeftOut(Reason.UNUSED, name)
    key = blocks.key_of(name, user=user, agent=agent, conversation_id=conversation_id)
    block, _created = Block.objects.get_or_create(**key)
    _restore(tally, block, row.fields, name, lambda now: _at_most(blocks.LIMITS[name], len(now.text)))
    tally.created["blocks"] += 1


def notes_restore(tally: Tally, row: ExportRow) -> None:
    user, agent = tally.run.user, agent_of(tally, row.fields.get("agent_id"))
    if not user.memory_enabled:
        raise LeftOut(Reason.MEMORY_OFF, _("Notes"))

    def check(now: Revision) -> None:
        _at_most(notes.MAX_NOTES, len(now.entries))
        for key, value in now.fields.items():
            _at_most(notes.MAX_KEY, len(key))
            _at_most(notes.MAX_VALUE, len(value))

    before = notes.notes_of(user, agent).fields
    notebook, _created = Notebook.objects.get_or_create(user=user, agent=agent)
    _restore(tally, notebook, row.fields, _("Notes"), check)
    tally.created["notes"] += len(notebook.current.fields.items() - before.items())


def _restore(tally: Tally, document: Document, row: Json, name: str, check: Callable[[Revision], None]) -> None:
    """Replays the versions that are not here yet. A revision's time tells whether it is."""
    lock(document)
    versions = _versions(tally, row)
    here = history(document) if document.entries.exists() else []
    times = {revision.created_at for revision in here}
    new = [version for version in versions if version.at not in times]
    erased = _pairs(version for version in versions if version.at in times) - {
        (entry.name, entry.text) for revision in here for entry in revision.entries
    }
    diverged = bool(here and new) and here[0].created_at not in {version.at for version in versions}
    if diverged:
        new = _missing_fields(document, here, versions[-1])

    start = document.version
    for version in new:
        values = [value for value in version.values if (value.name, value.text) not in erased]
        by, number = Writer(tally.run.user, version.author, at=version.at), document.version
        if (revision := revise(document, values, by=by, marks=version.marks)).number > number:
            tally.revised(revision, getattr(document, "agent_id", None))
    if document.version == start:
        raise LeftOut(Reason.CHANGED if diverged else Reason.ALREADY, name)
    check(document.current)


def _pairs(versions: Iterable[_Version]) -> set[tuple[str, str]]:
    return {(value.name, value.text) for version in versions for value in version.values}


def _missing_fields(document: Document, here: list[Revision], latest: _Version) -> list[_Version]:
    """Where both sides have changed, this side stays, and gains the named values that it never had."""
    names = {entry.name for revision in here for entry in revision.entries}
    values = copies(document.current.entries) + [v for v in latest.values if v.name and v.name not in names]
    return [_Version(values, Author.IMPORT, None, document.current.marks)]


def _versions(tally: Tally, row: Json) -> list[_Version]:
    entries = objects(row.get("entries"))
    sources = sources_found(tally, (id for entry in entries for id in array(entry.get("source_ids"))))
    values = {}
    for entry in entries:
        # What came from a turn that is not here would be beyond the reach of that turn's erasure.
        if (ids := set(map(parsed, array(entry.get("source_ids"))))) <= sources.keys():
            own = frozenset(sources[id] for id in ids)
            values[text(entry.get("id"))] = Value(text(entry.get("name")), verbatim(entry.get("text")), own)
    return [
        _Version(
            [values[id] for id in map(text, array(revision.get("entry_ids"))) if id in values],
            Author(revision["author"]) if revision.get("author") in Author.values else Author.IMPORT,
            moment(revision.get("created_at")),
            {m: list(map(text, array(mapping(revision.get("marks")).get(m)))) for m in ("important", "inherit")},
        )
        for revision in objects(row.get("revisions"))
    ]


def _at_most(limit: int, size: int) -> None:
    if size > limit:
        raise ValidationError(_("%(size)d is more than the limit of %(limit)d.") % {"size": size, "limit": limit})
