"""Notes: keys and values that an agent keeps about a person."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from django.core.exceptions import ValidationError
from django.http import Http404
from django.utils.translation import gettext as _

from identities.agents.choices import meet
from identities.models import Agent
from memory.models import Notebook
from multimind.accounts.models import User
from multimind.errors import Conflict
from multimind.privacy.erasure import erase
from multimind.privacy.models import Erasure
from multimind.privacy.scopes import Scope
from multimind.text import one_line, storable
from multimind.versions.models import Entry, Revision
from multimind.versions.reading import load, revision_at
from multimind.versions.writing import Value, Writer, lock, revise, writing_as

NOTE = "note"  # the kind of item, for erasure
MAX_NOTES = 2000
MAX_KEY = 100
MAX_VALUE = 20_000


def notebook_with(user: User, agent: Agent) -> Notebook:
    """The person's notebook with an agent: unloaded, and unsaved if no note was ever written."""
    return Notebook.objects.filter(user=user, agent=agent).first() or Notebook(user=user, agent=agent)


def notes_of(user: User, agent: Agent) -> Revision:
    """The current notes, as a revision whose entries have the key in `name` and the value in `text`."""
    return load([notebook_with(user, agent)])[0].current


def notes_write(*, by: Writer, agent: Agent, notes: Mapping[str, str], version: int | None = None) -> Revision:
    """Sets these notes and keeps the rest. An empty value removes its note.

    `version` is the one that the person was looking at. Only a change to one of these notes makes it stale.
    """
    with _editing(by, agent) as notebook:
        now, written = notebook.current.fields, _cleaned(notes)
        seen = now if version is None else revision_at(notebook, min(version, notebook.version)).fields
        if any(seen.get(key) != now.get(key) for key in written):
            raise Conflict(_("This was changed elsewhere in the meantime. Look at the newer version, then save again."))
        return _revise(notebook, now | written, by)


def notes_restore(*, by: Writer, agent: Agent, number: int) -> Revision:
    with _editing(by, agent) as notebook:
        return _revise(notebook, revision_at(notebook, number or -1).fields, by)


def notes_replace(*, by: Writer, agent: Agent, notes: Mapping[str, str], version: int | None = None) -> Revision:
    with _editing(by, agent, version) as notebook:
        return _revise(notebook, _cleaned(notes), by)


def note_erase(*, user: User, agent: Agent, key: str) -> Erasure:
    """Erases a note with every value that it has had."""
    ids = list(Entry.objects.filter(versioned=notebook_with(user, agent).id, name=key).values_list("id", flat=True))
    if not ids:
        raise Http404
    return erase(Scope(user, agent_id=agent.pk, items={NOTE: ids}))


@contextmanager
def _editing(by: Writer, agent: Agent, version: int | None = None) -> Iterator[Notebook]:
    with writing_as(by):
        meet(by.user, agent)
        notebook, _created = Notebook.objects.get_or_create(user=by.user, agent=agent)
        lock(notebook, expected_version=version)
        yield notebook


def _cleaned(notes: Mapping[str, str]) -> dict[str, str]:
    cleaned = {one_line(key): storable(value).strip() for key, value in notes.items()}
    if not all(0 < len(key) <= MAX_KEY for key in cleaned):
        raise ValidationError({"key": _("A note's key needs 1 to %(limit)d characters.") % {"limit": MAX_KEY}})
    if any(len(value) > MAX_VALUE for value in cleaned.values()):
        raise ValidationError({"value": _("A note holds at most %(limit)d characters.") % {"limit": MAX_VALUE}})
    return cleaned


def _revise(notebook: Notebook, notes: Mapping[str, str], by: Writer) -> Revision:
    values = [Value(key, value) for key, value in notes.items() if value]
    if len(values) > MAX_NOTES:
        raise ValidationError(_("An agent keeps at most %(limit)d notes about you.") % {"limit": MAX_NOTES})
    return revise(notebook, values, by=by)
