from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from identities import paths, user_md
from identities.acquaintances import CHOICES
from identities.agents import AGENT
from identities.models import Acquaintance, Agent, AgentFile, Avatar, Profile, ProfileTemplate
from multimind.accounts.models import User
from multimind.documents.models import Author, Entry, Revision
from multimind.documents.reading import load
from multimind.documents.stores import (
    DOCUMENT_MODELS,
    document_holdings,
    doomed_entries,
    entry_matches,
    entry_origins,
    exported,
)
from multimind.privacy.export import file_name, json_lines, text_file
from multimind.privacy.models import Level
from multimind.privacy.registry import ExportFile, Holding, KnownAgent, Match, Origin, Store, earliest, register
from multimind.privacy.scopes import Scope
from multimind.privacy.topics import Topic

PROFILE_VALUE = "profile_value"
FILE_LINE = "file_line"
FILE = "file"
TEMPLATE = "profile_template"


def doomed_agents(scope: Scope) -> QuerySet[Agent]:
    owned = Agent.objects.owned_by(scope.user)
    return owned if scope.level == Level.ACCOUNT else owned.filter(pk__in=scope.picked(AGENT))


@register
class Profiles(Store):
    models = (Profile, ProfileTemplate, *DOCUMENT_MODELS)
    kinds = {PROFILE_VALUE: _("Profile details")}
    searchable = (PROFILE_VALUE,)

    def holdings(self, scope: Scope) -> Iterator[Holding]:
        values = doomed_entries(PROFILE_VALUE, Profile, scope) | doomed_entries(PROFILE_VALUE, ProfileTemplate, scope)
        yield from document_holdings(PROFILE_VALUE, values, Profile.objects.filter(scope.everything(), user=scope.user))
        templates = ProfileTemplate.objects.filter(user=scope.user)
        yield Holding(
            "", templates if scope.level == Level.ACCOUNT else templates.filter(pk__in=scope.picked(TEMPLATE))
        )

    def erase(self, scope: Scope) -> Counter[str]:
        """A field's name can be as telling as its value, so it also leaves the marks that list it."""
        profiles = Profile.objects.filter(user=scope.user).values("id")
        names = Entry.objects.filter(document__in=profiles).values_list("name", flat=True)
        before = set(names.all())
        counts = super().erase(scope)
        if gone := before - set(names.all()):
            for revision in Revision.objects.filter(document__in=profiles).exclude(marks={}):
                marks = {mark: [name for name in listed if name not in gone] for mark, listed in revision.marks.items()}
                revision.marks = {mark: listed for mark, listed in marks.items() if listed}
                revision.save(update_fields=["marks"])
        return counts

    def origins(self, scope: Scope) -> Iterable[Origin]:
        return entry_origins(PROFILE_VALUE, Profile, scope)

    def search(self, user: User, topic: Topic) -> Iterator[Match]:
        yield from entry_matches(PROFILE_VALUE, Profile, user, topic)
        if not topic.agent_id:
            saved = Entry.objects.filter(document__in=ProfileTemplate.objects.filter(user=user).values("id"))
            for entry in topic.among(saved, "name", "text"):
                yield Match(PROFILE_VALUE, entry.id, topic.quote(str(entry)), None, entry.created_at)

    def export(self, user: User) -> Iterator[ExportFile]:
        profiles = load(Profile.objects.filter(user=user, version__gt=0).select_related("agent").order_by("created_at"))
        yield json_lines("profiles.jsonl", ({"agent_id": p.agent_id, **exported(p, user)} for p in profiles))
        templates = ProfileTemplate.objects.filter(user=user)
        yield json_lines("profile-templates.jsonl", ({"name": t.name, **exported(t, user)} for t in templates))
        for profile in profiles:
            folder = readable_folder(profile.agent) if profile.agent else "readable"
            markdown = user_md.render(profile.current.fields, chinese=user.language == "zh-hans")
            yield text_file(f"{folder}/{user_md.PATH}", [markdown])


@register
class Agents(Store):
    """Registered after the profiles, which point at agents and so go first."""

    models = (Agent, Avatar, AgentFile, Acquaintance)
    kinds = {AGENT: _("Agents"), FILE: _("Agent files"), FILE_LINE: _("Lines in agent files")}
    searchable = (FILE, FILE_LINE)

    def holdings(self, scope: Scope) -> Iterator[Holding]:
        agents = doomed_agents(scope)
        # Files say who the agent is, so they outlast the erasure of its memory.
        lines = doomed_entries(FILE_LINE, AgentFile, scope, derived=scope.level != Level.MEMORY)
        files = AgentFile.objects.filter(agent__owner=scope.user)
        whole = files.filter(Q(agent__in=agents) | Q(pk__in=[*scope.picked(FILE), *self._emptied(lines)]))
        # An agent that named itself took the name from a line of `IDENTITY.md`.
        naming = lines.filter(document__agentfile__path=paths.IDENTITY, author=Author.AGENT)
        named = naming.filter(document__agentfile__agent=OuterRef("pk"), text__contains=OuterRef("name"))
        renamed = Agent.objects.owned_by(scope.user).filter(Exists(named))
        yield Holding("", renamed, blanked={"name": gettext("Unnamed agent")})
        yield Holding(FILE_LINE, lines, shown_by="text")
        yield Holding(FILE, whole, shown_by="path")

        # The person's choices for an agent outlast their data, unless the agent is out of their reach too.
        still_usable = Agent.objects.usable_by(scope.user).exclude(pk__in=agents)
        met = Acquaintance.objects.filter(scope.everything(), user=scope.user)
        yield Holding("", met if scope.level == Level.ACCOUNT else met.exclude(agent__in=still_usable))

        yield Holding("", Avatar.objects.filter(agent__in=agents))
        retired = {"owner": None, "published": False, "description": "", "greeting": "", "avatar_changed_at": None}
        yield Holding(AGENT, agents, shown_by="name", blanked=retired)
        yield Holding("", Agent.objects.filter(owner=None, acquaintances=None))

    def _emptied(self, lines: QuerySet[Entry]) -> list[UUID]:
        """Files with nothing left in any revision. They go whole, since the agent may have chosen their names."""
        touched = set(lines.values_list("document", flat=True))
        surviving = Entry.objects.filter(document__in=touched, text__regex=r"\S").exclude(pk__in=lines)
        return list(touched - set(surviving.values_list("document", flat=True)))

    def origins(self, scope: Scope) -> Iterator[Origin]:
        yield from entry_origins(FILE_LINE, AgentFile, scope)
        yield from earliest(AgentFile.objects.filter(pk__in=scope.picked(FILE), agent__owner=scope.user))

    def search(self, user: User, topic: Topic) -> Iterator[Match]:
        yield from entry_matches(FILE_LINE, AgentFile, user, topic)
        for file in topic.among(AgentFile.objects.filter(agent__owner=user, path__contains="/"), "path"):
            yield Match(FILE, file.id, file.path, file.agent_id, file.created_at)

    def agents(self, user: User) -> Iterator[KnownAgent]:
        met = {acquaintance.agent_id: acquaintance for acquaintance in Acquaintance.objects.filter(user=user)}
        for agent in Agent.objects.known_to(user):
            choices = {name: getattr(met.get(agent.id) or Acquaintance(), name) for name in CHOICES}
            yield KnownAgent(agent.id, agent.name, agent.emoji, agent.is_usable_by(user), **choices)

    def export(self, user: User) -> Iterator[ExportFile]:
        agents = Agent.objects.filter(Q(owner=user) | Q(acquaintances__user=user)).distinct()
        choices = {row.pop("agent"): row for row in Acquaintance.objects.filter(user=user).values("agent", *CHOICES)}

        def row(agent: Agent) -> dict[str, Any]:
            owned = agent.owner_id == user.pk
            details = ("description", "emoji", "greeting", "published", "created_at") if owned else ()
            basics = {"id": agent.id, "name": agent.name, "owned": owned, "choices": choices.get(agent.id, {})}
            return basics | {name: getattr(agent, name) for name in details}

        yield json_lines("agents.jsonl", map(row, agents))
        files = load(AgentFile.objects.filter(agent__owner=user).select_related("agent").order_by("created_at"))
        yield json_lines(
            "agent-files.jsonl",
            (
                {
                    "agent_id": f.agent_id,
                    "path": f.path,
                    "deleted": f.deleted,
                    "enabled": f.enabled,
                    **exported(f, user),
                }
                for f in files
            ),
        )
        for file in files:
            if not file.deleted:
                yield text_file(f"{readable_folder(file.agent)}/{file.path}", [file.current.text])
        for avatar in Avatar.objects.filter(agent__owner=user):
            yield ExportFile(f"avatars/{avatar.agent_id}.png", [bytes(avatar.png)])


def readable_folder(agent: Agent) -> str:
    return f"readable/{file_name(agent.name, agent.id)}"
