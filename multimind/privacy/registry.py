"""Where personal data lives. Each app describes its own in a `stores` module."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, ClassVar
from uuid import UUID

from django.apps import apps
from django.db.models import Min, Model, QuerySet
from django.utils.text import capfirst

from multimind.accounts.models import User
from multimind.privacy.models import Kept
from multimind.privacy.scopes import Scope

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

    from multimind.privacy.topics import Topic

# An agent's id, or None for what any agent may be shown, and a time.
Origin = tuple[UUID | None, datetime]


@dataclass(frozen=True)
class ErasableRows:
    """Rows that an erasure takes. Bookkeeping rows have no `kind` and stay off the receipt."""

    kind: str
    rows: QuerySet
    shown_by: str | Callable[[Any], str] = ""  # the field that a preview quotes, or a function that words a row
    blanked: Mapping[str, object] | None = None  # when set, the rows stay and these fields are overwritten


@dataclass(frozen=True)
class Effect:
    """A sentence on what an erasure does to an agent, a profile or a group."""

    text: str
    stays: bool = False  # it tells of something that is kept


@dataclass(frozen=True)
class Match:
    """Something that mentions a topic, and that the person can pick for erasure."""

    kind: str
    id: UUID
    text: str
    agent_id: UUID | None
    created_at: datetime


@dataclass(frozen=True)
class ExportFile:
    path: str
    chunks: Iterable[bytes]


class Store:
    """One app's account of its personal data: how to erase it, export it and search it."""

    models: ClassVar[tuple[type[Model], ...]]
    kinds: ClassVar[Mapping[str, "StrOrPromise"]] = {}  # the plural name of each kind that it erases or finds
    searchable: ClassVar[tuple[str, ...]] = ()  # the kinds that `search` yields

    def holdings(self, scope: Scope) -> Iterable[ErasableRows]:
        """What the scope covers here, in the order of deletion. Previews and the check afterwards read it too."""
        raise NotImplementedError

    def export(self, user: User) -> Iterable[ExportFile]:
        raise NotImplementedError

    def search(self, user: User, topic: "Topic") -> Iterable[Match]:
        """Use `topic.matches` or `topic.occurs_in`. Then the same method also looks matches up by id."""
        return ()

    def followers(self, scope: Scope) -> Iterable[Scope]:
        """Other turns that cannot outlast the scope. They are previewed and erased with it, under one receipt."""
        return ()

    def effects(self, scope: Scope) -> Iterable[Effect]:
        """Names each other place that changes, and what stays although it came from the scope."""
        return ()

    def kept(self, scope: Scope) -> Iterable[Kept]:
        """For the receipt: what came from the scope and stays. Asked before anything is erased."""
        return ()

    def self_written(self, scope: Scope) -> Iterable[str]:
        """The lines that the scope's agent wrote into itself during the scope's turns, which the person may keep."""
        return ()

    def origins(self, scope: Scope) -> Iterable[Origin]:
        """Whose prompts the picked items can have been in, and since when."""
        return ()

    def beyond_reach(self, scope: Scope) -> Mapping[str, list[str]]:
        """Lists for the receipt, of where the data has already gone. Asked before anything is erased."""
        return {}

    def erase(self, scope: Scope) -> Counter[str]:
        counts: Counter[str] = Counter()
        for erasable in list(self.holdings(scope)):
            if erasable.blanked is None:
                counts[erasable.kind] += erasable.rows.delete()[1].get(erasable.rows.model._meta.label, 0)
            else:
                counts[erasable.kind] += erasable.rows.update(**erasable.blanked)
        return counts


_stores: list[Store] = []


def register(store: type[Store]) -> type[Store]:
    _stores.append(store())
    return store


def stores() -> list[Store]:
    """Every store, the highest app's first, so that rows go before the rows they point to."""
    layers = [app.name for app in apps.get_app_configs()]

    def layer(store: Store) -> int:
        return layers.index(store.__module__.partition(".stores")[0])

    return sorted(_stores, key=layer, reverse=True)


def earliest(rows: QuerySet, agent_field: str = "agent_id") -> Iterable[Origin]:
    return rows.order_by().values_list(agent_field).annotate(Min("created_at"))


def kind_names() -> dict[str, "StrOrPromise"]:
    return {kind: capfirst(name) or kind for store in stores() for kind, name in store.kinds.items()}
