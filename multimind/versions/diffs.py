"""What changed between two revisions, and a text's history as a page of such changes."""

import difflib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from django.core.paginator import Page, Paginator
from django.utils.functional import cached_property

from multimind.versions.models import Revision, VersionedText
from multimind.versions.reading import blank, fill

PAGE_SIZE = 20


@dataclass(frozen=True)
class FieldChange:
    """A field's change. `old` is empty for one that was added, and `new` for one that was removed."""

    name: str
    old: str
    new: str


@dataclass(frozen=True)
class LineChange:
    kind: Literal["kept", "added", "removed", "gap"]
    text: str = ""


def field_changes(old: Mapping[str, str], new: Mapping[str, str]) -> list[FieldChange]:
    changes = (FieldChange(name, old.get(name, ""), new.get(name, "")) for name in {**new, **old})
    return [change for change in changes if change.old != change.new]


def line_changes(old: str, new: str) -> Iterator[LineChange]:
    """The changed lines, with two lines of context."""
    before, after = old.splitlines(), new.splitlines()
    for number, group in enumerate(difflib.SequenceMatcher(a=before, b=after).get_grouped_opcodes(2)):
        if number:
            yield LineChange("gap")
        for operation, start, end, new_start, new_end in group:
            if operation == "equal":
                yield from (LineChange("kept", line) for line in before[start:end])
            else:
                yield from (LineChange("removed", line) for line in before[start:end])
                yield from (LineChange("added", line) for line in after[new_start:new_end])


@dataclass(frozen=True)
class VersionChange:
    """A revision, beside the one before it."""

    before: Revision
    revision: Revision

    @cached_property
    def fields(self) -> list[FieldChange]:
        return field_changes(self.before.fields, self.revision.fields)

    @cached_property
    def lines(self) -> list[LineChange]:
        return list(line_changes(self.before.text, self.revision.text))

    @property
    def marked(self) -> dict[str, list[str]]:
        return _gained(self.before, self.revision)

    @property
    def unmarked(self) -> dict[str, list[str]]:
        return _gained(self.revision, self.before)


def _gained(old: Revision, new: Revision) -> dict[str, list[str]]:
    gained = {mark: [n for n in names if n not in old.marks.get(mark, ())] for mark, names in new.marks.items()}
    return {mark: names for mark, names in gained.items() if names}


def timeline(versioned: VersionedText, page_number: str | None) -> tuple[Page, list[VersionChange]]:
    """One page of a text's revisions, newest first, each beside the one before it."""
    page = Paginator(range(versioned.version, 0, -1), PAGE_SIZE).get_page(page_number)
    numbers = {*page, *(number - 1 for number in page)}
    found = {r.number: r for r in fill(Revision.objects.filter(versioned_id=versioned.id, number__in=numbers))}
    return page, [VersionChange(found.get(number - 1) or blank(), found[number]) for number in page if number in found]
