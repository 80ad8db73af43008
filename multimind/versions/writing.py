"""Adding revisions."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID, uuid4

from django.db.models import Model, Prefetch, prefetch_related_objects
from django.utils import timezone
from django.utils.translation import gettext as _

from multimind.accounts.models import User
from multimind.database.locks import writing
from multimind.errors import Conflict
from multimind.privacy.models import Source
from multimind.privacy.rows import check_not_erased
from multimind.text import storable
from multimind.versions.models import Author, Entry, EntrySource, Revision, VersionedText
from multimind.versions.reading import load


@dataclass(frozen=True)
class Writer:
    """Who makes a change: the person, an import of theirs, or the agent during one of their turns."""

    user: User
    author: Author = Author.USER
    source_id: UUID | None = None
    at: datetime | None = None  # when an imported change was first made
    shown: Collection[Model] = ()  # the rows that the agent has been given in that turn


@dataclass(frozen=True)
class Value:
    """An entry to be. `sources` are those that it brings from wherever it was copied."""

    name: str
    text: str
    sources: frozenset[UUID] = frozenset()
    kept_local: bool = False
    id: UUID | None = field(default=None, compare=False)  # for an imported one


def lines(text: str) -> list[Value]:
    return [Value("", line) for line in storable(text).split("\n")] if text else []


def copies(entries: Sequence[Entry]) -> list[Value]:
    """Entries as values for another text, still tied to the turns that they came from."""
    prefetch_related_objects(list(entries), Prefetch("sources"))
    return [Value(e.name, e.text, frozenset(link.source_id for link in e.sources.all()), e.kept_local) for e in entries]


@contextmanager
def writing_as(by: Writer) -> Iterator[None]:
    """The transaction of a change. It refuses one that belongs to a turn erased meanwhile, or could repeat what was."""
    with writing(by.user.pk):
        if by.source_id and not Source.objects.filter(pk=by.source_id).exists():
            raise Conflict(_("This turn has been erased."))
        check_not_erased(by.shown)
        yield


def lock(versioned: VersionedText, *, expected_version: int | None = None) -> Revision:
    """Holds the text until the transaction ends, and returns its current revision."""
    versions = VersionedText.objects.select_for_update().filter(pk=versioned.id).values_list("version", flat=True)
    versioned.version = versions.get()
    if expected_version not in (None, versioned.version):
        raise Conflict(_("This was changed elsewhere in the meantime. Look at the newer version, then save again."))
    return load([versioned])[0].current


def revise(
    versioned: VersionedText,
    values: Iterable[Value],
    *,
    by: Writer,
    marks: Mapping[str, list[str]] | None = None,
    always: bool = False,
) -> Revision:
    """Adds a revision to a text that `lock` holds, unless nothing changes. Returns the current one."""
    values, before = list(values), versioned.current
    marks = before.marks if marks is None else {name: names for name, names in marks.items() if names}
    unchanged = [(v.name, v.text) for v in values] == [(e.name, e.text) for e in before.entries]
    if unchanged and marks == before.marks and versioned.version and not always:
        return before

    at = by.at or timezone.now()
    entries = _entries_for(versioned, values, by, at)
    versioned.version += 1
    VersionedText.objects.filter(pk=versioned.id).update(version=versioned.version)
    versioned.current = Revision.objects.create(
        versioned_id=versioned.id,
        number=versioned.version,
        author=by.author,
        entry_ids=[entry.id for entry in entries],
        marks=marks,
        source_id=by.source_id,
        created_at=at,
    )
    versioned.current.entries, versioned.current.is_new = entries, True
    return versioned.current


def _entries_for(versioned: VersionedText, values: list[Value], by: Writer, at: datetime) -> list[Entry]:
    """The text's entry for each value, made where it has none yet."""
    standing = {(entry.name, entry.text): entry for entry in versioned.current.entries}
    arriving = {(v.name, v.text): v for v in values if (v.name, v.text) not in standing}
    earlier = Entry.objects.filter(versioned_id=versioned.id, user=by.user, text__in=[text for _name, text in arriving])
    known = {(entry.name, entry.text): entry for entry in earlier} | standing

    local = [entry for entry in versioned.current.entries if entry.kept_local]
    new, links = [], []
    for key, value in arriving.items():
        if key not in known:
            known[key] = Entry(
                id=value.id or uuid4(),
                versioned_id=versioned.id,
                user=by.user,
                author=Author.AGENT if value.sources else by.author,
                name=value.name,
                text=value.text,
                kept_local=value.kept_local or any(e.name == value.name or e.text == value.text for e in local),
                created_at=at,
            )
            new.append(known[key])
        # A blank line says nothing, and what the person once wrote stays theirs when the agent repeats it.
        if value.text.strip() and known[key].author == Author.AGENT:
            sources = value.sources | ({by.source_id} if by.source_id else set())
            links += [EntrySource(entry=known[key], source_id=source_id) for source_id in sources]
    Entry.objects.bulk_create(new)
    EntrySource.objects.bulk_create(links, ignore_conflicts=True)
    return [known[value.name, value.text] for value in values]
