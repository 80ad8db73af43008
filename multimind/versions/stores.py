"""What the stores of profiles, files, blocks, notes and canvases have in common."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar
from uuid import UUID

from django.db.models import Model, Q, QuerySet

from multimind.accounts.models import User
from multimind.privacy.export import json_lines
from multimind.privacy.models import Level
from multimind.privacy.registry import ErasableRows, ExportFile, Match, Origin, Store, earliest, stores
from multimind.privacy.scopes import NOTHING, Scope
from multimind.privacy.topics import Topic
from multimind.versions.models import Entry, EntrySource, VersionedText
from multimind.versions.reading import load
from multimind.versions.reverting import leave_out


class VersionedStore(Store):
    """A store whose holdings include entries."""

    def erase(self, scope: Scope) -> Counter[str]:
        if scope.level != Level.ACCOUNT:
            # A line that outlasts its turn must not leave the site for that.
            Entry.objects.filter(sources__source__in=scope.forgotten_turns.filter(kept_local=True)).update(
                kept_local=True
            )
            for erasable in self.holdings(scope):
                if erasable.rows.model is Entry:
                    leave_out(erasable.rows)
        return super().erase(scope)


class TextStore(VersionedStore):
    """The store of one kind of text. The first of its `models` is that text's, and has an `agent`."""

    entry_kind: ClassVar[str]

    def search(self, user: User, topic: Topic) -> Iterator[Match]:
        """Finds the entries of every revision."""
        entries = Entry.objects.filter(user=user, **{f"{self._text}__isnull": False})
        return topic.matches(self.entry_kind, entries, "name", "text", agent=f"{self._text}__agent")

    def origins(self, scope: Scope) -> Iterable[Origin]:
        return earliest(entries_to_erase(self.entry_kind, self.models[0], scope), f"{self._text}__agent")

    @property
    def _text(self) -> str:
        """The lookup from an entry to its text."""
        return f"versioned__{self.models[0]._meta.model_name}"


def entry_kinds() -> dict[type[VersionedText], str]:
    """For each model of text, the kind under which its entries are erased."""
    own = [store for store in stores() if isinstance(store, TextStore)]
    return {
        model: store.entry_kind for store in own for model in VersionedText.__subclasses__() if model in store.models
    }


def entries_to_erase(
    kind: str, model: type[Model], scope: Scope, *, derived: bool = True, kept: Q = NOTHING
) -> QuerySet[Entry]:
    """The entries in this kind of text that the person picked or, if `derived`, came from forgotten turns.

    The ties to turns that match `kept` do not count. In a group, a line that another member's turn reworded still
    came from the first turn.
    """
    going = Q(pk__in=scope.picked(kind), user=scope.user)
    if derived:
        tied = ties(model, scope)
        going |= Q(pk__in=(tied if kept == NOTHING else tied.exclude(pk__in=tied.filter(kept))).values("entry"))
    return Entry.objects.filter(going, versioned__in=model._default_manager.values("id"))


def ties(model: type[Model], scope: Scope) -> QuerySet[EntrySource]:
    """What ties the entries in this kind of text to the scope's turns. An entry that is kept loses its tie."""
    texts = model._default_manager.values("id")
    return EntrySource.objects.filter(source__in=scope.forgotten_turns, entry__versioned__in=texts)


def tied_lines(ties: QuerySet[EntrySource]) -> Iterator[str]:
    """The tied lines that their texts hold now."""
    tied = set(ties.values_list("entry", flat=True))
    for versioned in load(VersionedText.objects.filter(entries__in=tied).distinct().order_by("created_at")):
        yield from (entry.text for entry in versioned.current.entries if entry.id in tied)


def versioned_holdings(
    kind: str, entries: QuerySet[Entry], whole: QuerySet, shown_by: Callable[[Entry], str] = str
) -> Iterator[ErasableRows]:
    """Holdings for some entries, and for texts that go whole."""
    yield ErasableRows(kind, entries | Entry.objects.filter(versioned__in=whole.values("id")), shown_by=shown_by)
    yield ErasableRows("", whole)


def emptied(lines: QuerySet[Entry]) -> set[UUID]:
    """The texts that have no words in any revision without these lines. They go whole, names and all."""
    touched = set(lines.values_list("versioned", flat=True))
    surviving = Entry.objects.filter(versioned__in=touched, text__regex=r"\S").exclude(pk__in=lines)
    return touched - set(surviving.values_list("versioned", flat=True))


def texts_file(path: str, texts: Iterable[VersionedText], user: User, *fields: str) -> ExportFile:
    """The texts for an export, each with these fields and its history."""
    return json_lines(path, ({name: getattr(text, name) for name in fields} | _history(text, user) for text in texts))


def _history(versioned: VersionedText, user: User) -> dict[str, Any]:
    """A text's whole history, less the lines that other people wrote."""
    entries = versioned.entries.filter(user=user).order_by("created_at", "id").prefetch_related("sources")
    rows = {
        entry.id: {
            "id": entry.id,
            "name": entry.name,
            "text": entry.text,
            "author": entry.author,
            "kept_local": entry.kept_local,
            "source_ids": [link.source_id for link in entry.sources.all()],
        }
        for entry in entries
    }
    revisions = versioned.revisions.order_by("number").values("number", "author", "created_at", "marks", "entry_ids")
    return {
        "id": versioned.id,
        "entries": list(rows.values()),
        "revisions": [r | {"entry_ids": [id for id in r["entry_ids"] if id in rows]} for r in revisions],
    }
