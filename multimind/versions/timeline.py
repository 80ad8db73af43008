"""A text's history, a page at a time, for `versions/_history.html`."""

from dataclasses import dataclass

from django.core.paginator import Page, Paginator
from django.utils.functional import cached_property

from multimind.versions.diffs import FieldChange, LineChange, field_changes, line_changes
from multimind.versions.models import Revision, VersionedText
from multimind.versions.reading import blank, fill

PAGE_SIZE = 20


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
