"""Making, changing and deleting agents."""

from collections.abc import Iterable, Mapping
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from identities import seeds
from identities.agents import paths
from identities.agents.choices import agent_settings_of, agent_settings_update
from identities.agents.files import file_write, file_write_lines, files_of, require_owner
from identities.models import Agent, AgentFile, Avatar
from multimind.accounts.models import User
from multimind.console import audit
from multimind.database.choices import lasting
from multimind.database.locks import writing
from multimind.database.once import claim
from multimind.errors import Conflict, NotAllowed
from multimind.privacy.erasure import erase
from multimind.privacy.models import Cause, Erasure, Level
from multimind.privacy.scopes import Scope
from multimind.text import storable
from multimind.versions.models import Author
from multimind.versions.reading import load
from multimind.versions.writing import Writer, copies, lines

AGENT = "agent"  # the kind of item that deletes an agent
TEXTS = ("name", "emoji", "description", "greeting", "prompt")


def agent_create(
    *, user: User, prompt: str = "", onboarding: bool = True, idempotency_key: str = "", **details: Any
) -> Agent:
    """Makes an agent.

    `details` are the model's fields. Without a prompt the agent starts from templates, and with `BOOTSTRAP.md`.
    """
    check_may_make(user)
    _check_details(user, details)
    agent = Agent(owner=user, **details)
    agent.full_clean()
    with writing(user.pk):
        if idempotency_key:
            agent.id, made = claim(Agent, user, idempotency_key, owner_id=user.pk, name=agent.name)
            if made:
                return made
        agent.save()
        if prompt.strip():
            file_write(by=Writer(user), agent=agent, path=paths.AGENTS, content=prompt)
        elif onboarding:
            for path in (paths.AGENTS, paths.IDENTITY, paths.SOUL, paths.BOOTSTRAP):
                file_write(by=Writer(user), agent=agent, path=path, content=seeds.template(path))
    return agent


def check_may_make(user: User) -> None:
    if not user.role.may_make_agents:
        raise NotAllowed(_("Your role does not let you make agents."))


def check_may_publish(user: User) -> None:
    if not user.role.may_publish:
        raise NotAllowed(_("Your role does not let you publish agents."))


def _check_details(user: User, details: Mapping[str, Any]) -> None:
    if details.get("published"):
        check_may_publish(user)
    if (model := details.get("model")) and not model.is_allowed_to(user):
        raise NotAllowed({"model": _("Your role does not allow that model.")})


def agent_from_starter(*, user: User, key: str, idempotency_key: str = "") -> Agent:
    starter = seeds.starter(key)
    details: dict[str, Any] = {
        name: str(getattr(starter, name)) for name in ("name", "emoji", "description", "greeting")
    }
    return agent_create(user=user, prompt=starter.prompt, idempotency_key=idempotency_key, **details)


def agent_update(
    *, user: User, agent: Agent, prompt: str | None = None, seen: Mapping[str, str] | None = None, **details: Any
) -> Agent:
    """Changes an agent.

    `seen` holds the texts that the person was looking at. If one has changed since, nothing is saved.
    """
    require_owner(user, agent)
    _check_details(user, {name: value for name, value in details.items() if value != getattr(agent, name)})
    for name, value in details.items():
        setattr(agent, name, value)
    agent.full_clean()
    with writing(user.pk):
        if seen and changed_since(Agent.objects.select_for_update(no_key=True).get(pk=agent.pk), seen):
            raise Conflict(_("This was changed elsewhere in the meantime. Look at the newer version, then save again."))
        if details.get("published") is False and Agent.objects.filter(pk=agent.pk, published=True).exists():
            _unpublish(person_id=user.pk, agent_id=agent.pk)
        agent.edited |= not Agent.objects.filter(pk=agent.pk, **details).exists()
        agent.save(update_fields=[*details, "edited"])
        if prompt is not None:
            file_write(by=Writer(user), agent=agent, path=paths.AGENTS, content=prompt)
    return agent


def changed_since(agent: Agent, seen: Mapping[str, str]) -> dict[str, str]:
    """The present text of each of the agent's `TEXTS` that is no longer as it was seen."""
    now = texts_of(agent)
    return {name: now[name] for name, text in seen.items() if storable(text).strip() != now[name].strip()}


def texts_of(agent: Agent) -> dict[str, str]:
    return {name: getattr(agent, name) for name in TEXTS if name != "prompt"} | {
        "prompt": prompts_of([agent]).get(agent.pk, "")
    }


def agent_duplicate(*, user: User, agent: Agent, idempotency_key: str = "") -> Agent:
    """A private copy of its details and files as they are now, without profiles or memories.

    The files may hold what was said to local models only, so the copy keeps that switch.
    """
    name = _("%(name)s (copy)") % {"name": agent.name[:90]}
    details = {field: getattr(agent, field) for field in ("description", "emoji", "greeting")}
    details["model"] = agent.model if agent.model and agent.model.is_allowed_to(user) else None
    with writing(user.pk):
        id, made = claim(Agent, user, idempotency_key, owner_id=user.pk)
        if made:
            return made
        copy = agent_create(
            id=id, user=user, name=name, onboarding=False, avatar_changed_at=agent.avatar_changed_at, **details
        )
        if agent_settings_of(user, agent).local_only:
            agent_settings_update(user=user, agent=copy, local_only=True)
        for avatar in Avatar.objects.filter(agent=agent):
            Avatar.objects.create(agent=copy, png=avatar.png)
        own = agent.owner_id == user.pk
        # `IDENTITY.md` goes first, so that it ends no onboarding and renames nothing.
        for file in sorted(files_of(agent), key=lambda file: file.path != paths.IDENTITY):
            values = copies(file.current.entries) if own else lines(file.current.text)
            by = Writer(user, Author.USER if own and file.enabled else Author.IMPORT)
            file_write_lines(by=by, agent=copy, path=file.path, values=values)
    return copy


def agents_unpublish(*, administrator: User, agents: QuerySet[Agent]) -> int:
    """Unpublishes agents for an administrator. The audit log gets no names, since it outlasts agents and owners."""
    with transaction.atomic():
        published = Agent.objects.filter(pk__in=agents.values("pk"), published=True).values_list("pk", "owner")
        for agent_id, owner_id in published:
            _unpublish(person_id=owner_id, agent_id=agent_id)
        if count := len(published):
            audit.record_deed(user=administrator, deed=gettext_noop("Unpublished agents"), count=count)
    return count


@lasting("agent_unpublished")
def _unpublish(*, person_id: UUID, agent_id: UUID) -> None:
    Agent.objects.filter(pk=agent_id).update(published=False)


def published_agents() -> QuerySet[Agent]:
    """The published agents, with how many people have met each and how many files it has."""
    people = Count("agent_settings", distinct=True)
    files = Count("files", filter=Q(files__deleted=False), distinct=True)
    published = Agent.objects.filter(published=True).select_related("owner")
    return published.annotate(people=people, file_count=files).order_by("name", "id")


def agent_scope(user: User, agent: Agent) -> Scope:
    """What deleting an agent erases: its files, and everything that its owner had with it."""
    require_owner(user, agent)
    return Scope(user, Level.AGENT, agent.pk, {AGENT: [agent.pk]}, Cause.AGENT_DELETED)


def agent_delete(*, user: User, agent: Agent) -> Erasure:
    return erase(agent_scope(user, agent))


def prompts_of(agents: Iterable[Agent]) -> dict[Any, str]:
    """Each agent's `AGENTS.md`, by the agent's id."""
    files = load(AgentFile.objects.filter(agent__in=agents, path=paths.AGENTS, deleted=False))
    return {file.agent_id: file.current.text for file in files}
