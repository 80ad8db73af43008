from collections.abc import Iterator
from itertools import groupby
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from identities.agents import paths
from identities.agents.choices import CHOICES
from identities.agents.services import AGENT
from identities.models import Agent, AgentFile, AgentSettings, Avatar
from identities.stores.folders import readable_folder
from multimind.accounts.models import User
from multimind.privacy.export import json_lines, text_file
from multimind.privacy.models import Kept, Level
from multimind.privacy.registry import Effect, ErasableRows, ExportFile, Match, Origin, earliest, register
from multimind.privacy.scopes import KEPT_AGENT, NOTHING, Scope
from multimind.privacy.topics import Topic
from multimind.text import listed
from multimind.versions.models import Author, Entry
from multimind.versions.reading import load
from multimind.versions.stores import TextStore, emptied, entries_to_erase, texts_file, tied_lines, ties

FILE_LINE = "file_line"
FILE = "file"

# Matches the ties of lines that an agent wrote into its own files, and not of their copies in its duplicates.
_AT_HOME = Q(entry__versioned__agentfile__agent=F("source__agent_id"))


def agents_to_erase(scope: Scope) -> QuerySet[Agent]:
    owned = Agent.objects.owned_by(scope.user)
    return owned if scope.level == Level.ACCOUNT else owned.filter(pk__in=scope.picked(AGENT))


@register
class AgentStore(TextStore):
    models = (AgentFile, Agent, Avatar, AgentSettings)
    kinds = {AGENT: _("Agents"), FILE: _("Agent files"), FILE_LINE: _("Lines in agent files")}
    searchable = (FILE, FILE_LINE)
    entry_kind = FILE_LINE

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        agents = agents_to_erase(scope)
        lines = _lines_to_erase(scope)
        files = AgentFile.objects.filter(agent__owner=scope.user)
        whole = files.filter(Q(agent__in=agents) | Q(pk__in=[*scope.picked(FILE), *emptied(lines)]))
        yield ErasableRows("", ties(AgentFile, scope).filter(_kept_copies(scope) | _kept_at_home(scope)))
        yield ErasableRows("", _unnamed(scope, lines), blanked={"name": gettext("Unnamed agent")})
        yield ErasableRows(FILE_LINE, lines, shown_by="text")
        yield ErasableRows(FILE, whole, shown_by="path")

        # The person's choices for an agent outlast their data, unless the agent is out of their reach too.
        still_usable = Agent.objects.usable_by(scope.user).exclude(pk__in=agents)
        choices = AgentSettings.objects.filter(scope.everything(), user=scope.user)
        yield ErasableRows("", choices if scope.level == Level.ACCOUNT else choices.exclude(agent__in=still_usable))

        yield ErasableRows("", Avatar.objects.filter(agent__in=agents))
        retired = {"owner": None, "published": False, "description": "", "greeting": "", "avatar_changed_at": None}
        yield ErasableRows(AGENT, agents, shown_by="name", blanked=retired)
        yield ErasableRows("", Agent.objects.filter(owner=None, agent_settings=None))

    def effects(self, scope: Scope) -> Iterator[Effect]:
        for agent in agents_to_erase(scope).filter(published=True):
            yield Effect(gettext("Nobody else can talk to %(agent)s any more.") % {"agent": agent.name})
        lines = _lines_to_erase(scope)
        unnamed = set(_unnamed(scope, lines))
        for agent, words in _by_agent(scope, Q(pk__in=lines.values("versioned")) | Q(pk__in=scope.picked(FILE))):
            yield Effect(gettext("The files of %(agent)s change: %(files)s.") % words)
            if agent in unnamed:
                yield Effect(gettext("%(agent)s loses the name that it chose, and becomes “Unnamed agent”.") % words)
            if agent.published:
                yield Effect(gettext("%(agent)s is published, so it changes for everyone who talks to it.") % words)
        copies = ties(AgentFile, scope).filter(_kept_copies(scope)).values("entry__versioned")
        for _agent, words in _by_agent(scope, Q(pk__in=copies)):
            yield Effect(gettext("%(agent)s keeps its copy of these files: %(files)s.") % words, stays=True)

    def kept(self, scope: Scope) -> Iterator[Kept]:
        if ties(AgentFile, scope).filter(_kept_copies(scope)).exists():
            yield Kept.COPIES
        if ties(AgentFile, scope).filter(_kept_at_home(scope)).exists():
            yield Kept.AGENT_FILES

    def self_written(self, scope: Scope) -> Iterator[str]:
        return tied_lines(ties(AgentFile, scope).filter(_AT_HOME))

    def origins(self, scope: Scope) -> Iterator[Origin]:
        yield from super().origins(scope)
        yield from earliest(AgentFile.objects.filter(pk__in=scope.picked(FILE), agent__owner=scope.user))

    def search(self, user: User, topic: Topic) -> Iterator[Match]:
        yield from super().search(user, topic)
        yield from topic.matches(FILE, AgentFile.objects.filter(agent__owner=user, path__contains="/"), "path")

    def export(self, user: User) -> Iterator[ExportFile]:
        agents = Agent.objects.filter(Q(owner=user) | Q(agent_settings__user=user)).distinct()
        choices = {row.pop("agent"): row for row in AgentSettings.objects.filter(user=user).values("agent", *CHOICES)}

        def row(agent: Agent) -> dict[str, Any]:
            owned = agent.owner_id == user.pk
            details = ("description", "emoji", "greeting", "published", "created_at") if owned else ()
            basics = {"id": agent.id, "name": agent.name, "owned": owned, "choices": choices.get(agent.id, {})}
            return basics | {name: getattr(agent, name) for name in details}

        yield json_lines("agents.jsonl", map(row, agents))
        files = load(AgentFile.objects.filter(agent__owner=user).select_related("agent").order_by("created_at"))
        yield texts_file("agent-files.jsonl", files, user, "agent_id", "path", "deleted", "enabled")
        for file in files:
            if not file.deleted:
                yield text_file(f"{readable_folder(file.agent)}/{file.path}", [file.current.text])
        for avatar in Avatar.objects.filter(agent__owner=user):
            yield ExportFile(f"avatars/{avatar.agent_id}.png", [bytes(avatar.png)])


def _kept_copies(scope: Scope) -> Q:
    return ~_AT_HOME if scope.keeps_copies else NOTHING


def _kept_at_home(scope: Scope) -> Q:
    return _AT_HOME & Q(source__agent_id__in=scope.picked(KEPT_AGENT))


def _lines_to_erase(scope: Scope) -> QuerySet[Entry]:
    """The lines of files that go. Files say who the agent is, so they outlast the erasure of its memory."""
    kept = _kept_copies(scope) | _kept_at_home(scope)
    return entries_to_erase(FILE_LINE, AgentFile, scope, derived=scope.level != Level.MEMORY, kept=kept)


def _unnamed(scope: Scope, lines: QuerySet[Entry]) -> QuerySet[Agent]:
    """The agents that named themselves in one of these lines of `IDENTITY.md`.

    A deleted agent keeps its name, under which other people find their conversations.
    """
    naming = lines.filter(versioned__agentfile__path=paths.IDENTITY, author=Author.AGENT)
    named = naming.filter(versioned__agentfile__agent=OuterRef("pk"), text__contains=OuterRef("name"))
    return Agent.objects.owned_by(scope.user).filter(Exists(named)).exclude(pk__in=agents_to_erase(scope))


def _by_agent(scope: Scope, files: Q) -> Iterator[tuple[Agent, dict[str, str]]]:
    """Each of the person's agents that stays and has such files, with its name and their paths."""
    own = AgentFile.objects.filter(files, agent__owner=scope.user).exclude(agent__in=agents_to_erase(scope))
    for agent, group in groupby(own.select_related("agent").order_by("agent", "path"), lambda file: file.agent):
        yield agent, {"agent": agent.name, "files": listed(file.path for file in group)}
