"""Profiles, files, blocks, notes and canvases, each with its history and the turns that its lines came from."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from chat.canvases import services as canvases
from chat.canvases.models import Canvas
from chat.canvases.services import named
from chat.imports.agents import is_missed
from chat.imports.models import UNDONE_REVISION
from chat.imports.readers.values import Json, array, mapping, moment, objects, text, verbatim
from chat.imports.records import ExportRow, LeftOut, SkipReason
from chat.imports.restoring.ids import ExportTally, parsed
from chat.models import Conversation
from identities.agents import files, lorebooks, paths
from identities.models import AgentFile, Profile, ProfileTemplate
from identities.profiles.fields import check_limits, label_of
from identities.profiles.services import profile_of
from identities.stores import FILE, TEMPLATE
from identities.stores.names import TEMPLATE_NAME
from memory import blocks, notes
from memory.models import Block, Notebook
from multimind.versions.models import Author, Entry, Revision, VersionedText
from multimind.versions.reading import fill
from multimind.versions.stores import entry_kinds
from multimind.versions.writing import Value, Writer, copies, lock, revise


@dataclass(frozen=True)
class _Version:
    values: list[Value]
    author: Author
    at: datetime | None
    marks: dict[str, list[str]]

    def repeats(self, other: "_Version") -> bool:
        return (self.values, self.marks) == (other.values, other.marks)


def profile_restore(tally: ExportTally, row: ExportRow) -> None:
    agent = tally.agent_of(row.fields["agent_id"]) if row.fields.get("agent_id") else None
    profile, _created = Profile.objects.get_or_create(user=tally.user, agent=agent)
    withheld = _never_shown(tally, profile, row.fields) if agent else set()
    _restore(tally, profile, row.fields, _("Profile"), lambda now: check_limits(now.fields), withheld)
    tally.created["profiles"] += 1
    for name in sorted(withheld & set(_marks(objects(row.fields.get("revisions"))[-1])["inherit"])):
        about = {"field": label_of(name), "agent": agent and agent.name}
        tally.skip(SkipReason.NOT_SHARED, _("Sharing “%(field)s” with %(agent)s") % about)


def _never_shown(tally: ExportTally, profile: Profile, row: Json) -> set[str]:
    """The shared fields that hold something else here than in the export, so that its ticks were not for them."""
    shared = mapping(row.get("shared_profile"))
    entries = {text(entry.get("id")): entry for entry in objects(shared.get("entries"))}
    ids = (text(id) for last in objects(shared.get("revisions"))[-1:] for id in array(last.get("entry_ids")))
    there = {text(entries[id].get("name")): entries[id].get("text") for id in ids if id in entries}
    here = profile_of(tally.user, None).current.fields
    differing = {name for name in here.keys() | there.keys() if here.get(name) != there.get(name)}
    return differing - set(lock(profile).marks.get("inherit", ()))


def template_restore(tally: ExportTally, row: ExportRow) -> None:
    own, id = ProfileTemplate.objects.filter(user=tally.user), row.fields.get("id")
    name = text(row.fields.get("name"))[:100] or _("Imported")
    if tally.was_erased(id, TEMPLATE_NAME):
        name = f"{_('Template')} {tally.new_id(id).hex[:8]}"
    if not (template := (id and tally.find(own, id)) or own.filter(name=name).first()):
        template = own.create(id=tally.id_for(VersionedText, id), user=tally.user, name=name)
    _restore(tally, template, row.fields, template.name, lambda now: check_limits(now.fields))
    tally.created["profile_templates"] += 1


def file_restore(tally: ExportTally, row: ExportRow) -> None:
    agent, path = tally.agent_of(row.fields.get("agent_id")), paths.checked(text(row.fields.get("path")))
    files.require_owner(tally.user, agent)
    id = tally.id_for(VersionedText, row.fields.get("id"))
    file, _created = AgentFile.objects.get_or_create(agent=agent, path=path, defaults={"id": id})
    most = lorebooks.MAX_CHARACTERS if path.startswith(paths.LORE) else files.MAX_CHARACTERS
    try:
        _restore(tally, file, row.fields, path, lambda now: _at_most(most, len(now.text)))
    except LeftOut:
        if row.fields.get("deleted") or not is_missed(file):
            raise
    file.deleted, file.enabled = bool(row.fields.get("deleted")), not path.startswith("capabilities/")
    file.save(update_fields=["deleted", "enabled"])
    _at_most(files.MAX_FILES, agent.files.filter(deleted=False).count())
    tally.created["files"] += not file.deleted


def block_restore(tally: ExportTally, row: ExportRow) -> None:
    user, name, conversation_id = tally.user, text(row.fields.get("name")), None
    agent = tally.agent_of(row.fields.get("agent_id"))
    if name == Block.Name.PERSONA:
        files.require_owner(user, agent)
    elif name == Block.Name.HUMAN and not user.memory_enabled:
        raise LeftOut(SkipReason.MEMORY_OFF, name)
    elif name == Block.Name.WORKING_CONTEXT:
        own = Conversation.objects.filter(memberships__user=user, agent=agent, group=False)
        if not (conversation_id := next(iter(tally.found(own, [row.fields.get("conversation_id")]).values()), None)):
            raise LeftOut(SkipReason.UNUSED, name)
    key = blocks.key_of(name, user=user, agent=agent, conversation_id=conversation_id)
    block, _created = Block.objects.get_or_create(**key)
    _restore(tally, block, row.fields, name, lambda now: _at_most(blocks.LIMITS[name], len(now.text)))
    tally.created["blocks"] += 1


def notes_restore(tally: ExportTally, row: ExportRow) -> None:
    user, agent = tally.user, tally.agent_of(row.fields.get("agent_id"))
    if not user.memory_enabled:
        raise LeftOut(SkipReason.MEMORY_OFF, _("Notes"))

    def check(now: Revision) -> None:
        _at_most(notes.MAX_NOTES, len(now.entries))
        for key, value in now.fields.items():
            _at_most(notes.MAX_KEY, len(key))
            _at_most(notes.MAX_VALUE, len(value))

    before = notes.notes_of(user, agent).fields
    notebook, _created = Notebook.objects.get_or_create(user=user, agent=agent)
    _restore(tally, notebook, row.fields, _("Notes"), check)
    tally.created["notes"] += len(notebook.current.fields.items() - before.items())


def canvas_restore(tally: ExportTally, row: ExportRow) -> None:
    """A name that came from a turn which is not here stays out, like that turn's lines."""
    user, agent, id = tally.user, tally.agent_of(row.fields.get("agent_id")), row.fields.get("id")
    own, name = Canvas.objects.filter(user=user, agent=agent), canvases.checked_name(text(row.fields.get("name")))
    named_in = tally.source_found(row.fields.get("named_in_id"))
    if row.fields.get("named_in_id") and not named_in:
        name = f"{_('Untitled')} {tally.new_id(id).hex[:8]}"
    if not (canvas := tally.find(own, id) or named(own, name)):
        canvas = Canvas.objects.create(id=tally.new_id(id), user=user, agent=agent, name=name, named_in_id=named_in)
        canvases.check_count(canvas)
    _restore(tally, canvas, row.fields, name, lambda now: canvases.check_size(now.text))
    tally.created["canvases"] += 1


def _restore(
    tally: ExportTally,
    versioned: VersionedText,
    row: Json,
    name: str,
    check: Callable[[Revision], None],
    withheld: Collection[str] = (),
) -> None:
    """Replays the versions that follow the last one that is here, which its time tells.

    `withheld` are the shared fields that a profile may not start to inherit.
    """
    tally.check_not_erased(row.get("id"), FILE, TEMPLATE, canvases.CANVAS)
    lock(versioned)
    kinds = entry_kinds().values()
    entries = [entry for entry in objects(row.get("entries")) if not tally.was_erased(entry.get("id"), *kinds)]
    gone = len(objects(row.get("entries"))) - len(entries)
    if gone and not entries:
        raise LeftOut(SkipReason.ERASED, count=gone)
    versions = _versions(tally, row | {"entries": entries}, withheld)
    here = fill(versioned.revisions.exclude(UNDONE_REVISION).order_by("-number"))
    times = {revision.created_at for revision in here}
    known = max((number for number, version in enumerate(versions, 1) if version.at in times), default=0)
    # An erasure can leave a version equal to the one before it. Such a one is never stored, and so never known.
    new = [v for place, v in enumerate(versions[known:], known) if not (place and v.repeats(versions[place - 1]))]
    stored = {(entry.name, entry.text) for revision in here for entry in revision.entries}
    erased = set() if tally.run.with_erased else _pairs(versions[:known]) - stored
    diverged = bool(new and here and (stored or known)) and here[0].created_at not in {v.at for v in versions}
    if diverged:
        new = _missing_fields(versioned, here, versions[-1])
    elif tally.run.with_erased and versions and not new:
        new = _erased_values(versioned, stored, versions[-1])

    start = versioned.version
    for version in new:
        values = [value for value in version.values if (value.name, value.text) not in erased]
        by, number = Writer(tally.user, version.author, at=version.at), versioned.version
        if (revision := revise(versioned, values, by=by, marks=version.marks)).number > number:
            tally.revised(revision, getattr(versioned, "agent_id", None))
    if versioned.version == start and gone:
        raise LeftOut(SkipReason.ERASED, count=gone)
    if versioned.version == start:
        raise LeftOut(SkipReason.CHANGED if diverged else SkipReason.ALREADY, name)
    tally.skip(SkipReason.ERASED, count=gone)
    check(versioned.current)


def _pairs(versions: Iterable[_Version]) -> set[tuple[str, str]]:
    return {(value.name, value.text) for version in versions for value in version.values}


def _missing_fields(versioned: VersionedText, here: list[Revision], latest: _Version) -> list[_Version]:
    """Where both sides have changed, this side stays, and gains the named values that it never had."""
    names = {entry.name for revision in here for entry in revision.entries}
    values = copies(versioned.current.entries) + [v for v in latest.values if v.name and v.name not in names]
    return [_Version(values, Author.IMPORT, None, versioned.current.marks)]


def _erased_values(versioned: VersionedText, stored: set[tuple[str, str]], latest: _Version) -> list[_Version]:
    """Adds the export's lines and fields that are gone from the history here, except fields that have a new value."""
    now = versioned.current
    back = [v for v in latest.values if (v.name, v.text) not in stored and not (v.name and v.name in now.fields)]
    return [_Version(copies(now.entries) + back, Author.IMPORT, None, now.marks)]


def _versions(tally: ExportTally, row: Json, withheld: Collection[str]) -> list[_Version]:
    entries = objects(row.get("entries"))
    sources = tally.sources_found(id for entry in entries for id in array(entry.get("source_ids")))
    values, free = {}, tally.free_ids(Entry, (entry.get("id") for entry in entries))
    for entry in entries:
        # What came from a turn that is not here would be beyond the reach of that turn's erasure.
        if (ids := set(map(parsed, array(entry.get("source_ids"))))) <= sources.keys():
            old, own = text(entry.get("id")), frozenset(sources[id] for id in ids)
            name, words = text(entry.get("name")), verbatim(entry.get("text"))
            values[old] = Value(name, words, own, entry.get("kept_local") is True, free.get(old))
    return [
        _Version(
            [values[id] for id in map(text, array(revision.get("entry_ids"))) if id in values],
            Author(revision["author"]) if revision.get("author") in (Author.USER, Author.AGENT) else Author.IMPORT,
            moment(revision.get("created_at")),
            _marks(revision, withheld),
        )
        for revision in objects(row.get("revisions"))
    ]


def _marks(revision: Json, withheld: Collection[str] = ()) -> dict[str, list[str]]:
    important, inherit = (map(text, array(mapping(revision.get("marks")).get(m))) for m in ("important", "inherit"))
    return {"important": list(important), "inherit": [name for name in inherit if name not in withheld]}


def _at_most(limit: int, size: int) -> None:
    if size > limit:
        raise ValidationError(_("%(size)d is more than the limit of %(limit)d.") % {"size": size, "limit": limit})
