"""What each agent may see of a person: their profile with it, over the shared fields that they ticked for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db.models import Q

from identities.models import Agent, Profile
from multimind.accounts.models import User
from multimind.versions.models import Entry, Revision
from multimind.versions.reading import blank, load


@dataclass(frozen=True)
class VisibleProfile:
    own: Revision
    shared: Revision

    @property
    def entries(self) -> list[Entry]:
        inherited = set(self.own.marks.get("inherit", ())) - set(self.own.fields)
        return self.own.entries + [entry for entry in self.shared.entries if entry.name in inherited]

    @property
    def fields(self) -> dict[str, str]:
        return {entry.name: entry.text for entry in self.entries}

    @property
    def important(self) -> set[str]:
        inherited = set(self.shared.marks.get("important", ())) - set(self.own.fields)
        return set(self.own.marks.get("important", ())) | inherited


def profiles_with(user: User, agent: Agent) -> tuple[Profile, Profile]:
    """The person's profile with this agent and their shared one, unloaded. One never set is unsaved."""
    found = {p.agent_id: p for p in Profile.objects.filter(Q(agent=agent) | Q(agent=None), user=user)}
    return found.get(agent.pk) or Profile(user=user, agent=agent), found.get(None) or Profile(user=user)


def visible_profile_of(user: User, agent: Agent) -> VisibleProfile:
    own, shared = load(profiles_with(user, agent))
    return VisibleProfile(own.current, shared.current)


@dataclass(frozen=True)
class SharingCell:
    agent: Agent
    shared: bool
    override: str  # the agent's own value, which wins


@dataclass(frozen=True)
class SharedField:
    name: str
    text: str
    cells: list[SharingCell]


def grid(user: User) -> list[SharedField]:
    agents = Agent.objects.usable_by(user)
    profiles = {profile.agent_id: profile.current for profile in load(Profile.objects.filter(user=user))}

    def cell(agent: Agent, name: str) -> SharingCell:
        own = profiles.get(agent.pk) or blank()
        return SharingCell(agent, name in own.marks.get("inherit", ()), own.fields.get(name, ""))

    shared = profiles.get(None) or blank()
    return [SharedField(name, text, [cell(agent, name) for agent in agents]) for name, text in shared.fields.items()]


@contextmanager
def cleared_ticks(user: User) -> Iterator[list[tuple[Agent, str]]]:
    """Afterwards, the list holds each agent and field whose tick the enclosed change cleared."""
    before, cleared = _ticks(user), list[tuple[Agent, str]]()
    yield cleared
    after = _ticks(user)
    cleared += [tick for tick in before if tick not in after]


def _ticks(user: User) -> list[tuple[Agent, str]]:
    profiles = load(Profile.objects.filter(user=user).select_related("agent").order_by("created_at"))
    return [(p.agent, name) for p in profiles if p.agent for name in p.current.marks.get("inherit", ())]
