"""Finding or making the agent that a record is for."""

from uuid import UUID, uuid4

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from chat.imports.models import Addition
from chat.imports.records import AgentRecord, SkipReason
from chat.imports.tally import Tally
from identities.agents import paths
from identities.agents.avatars import avatar_set
from identities.agents.services import agent_create
from identities.models import Agent, AgentFile
from multimind.errors import explain
from multimind.text import excerpt


def agent_for(tally: Tally, record: AgentRecord) -> Agent:
    user, name = tally.user, _name(record)
    owned, usable = Agent.objects.owned_by(user), Agent.objects.usable_by(user)
    key = tally.key("agent", record.found_by, record.key or name)
    places = [owned.filter(pk__in=Addition.objects.filter(key=key).values("object_id"))]
    if record.found_by == "choice" and tally.run.agent_id:
        places.insert(0, usable.filter(pk=tally.run.agent_id))
    elif record.found_by == "name":
        # Anyone can publish an agent under any name, so of other people's only those already met count.
        known = usable.filter(agent_settings__user=user)
        places[:0] = [owned.filter(name=name), owned.filter(name__iexact=name), known.filter(name=name)]
    return next(filter(None, (place.first() for place in places)), None) or agent_add(tally, record, key, uuid4())


def agent_add(tally: Tally, record: AgentRecord, key: UUID, id: UUID) -> Agent:
    agent = agent_create(
        id=id,
        user=tally.user,
        onboarding=False,
        name=_name(record),
        description=excerpt(record.description, [], 300)[:300],
        emoji=record.emoji[:16],
        greeting=record.greeting[:8000],
    )
    tally.add(Addition.Kind.AGENT, agent.pk, agent.pk, key=key)
    tally.created["agents"] += 1
    if record.avatar:
        try:
            avatar_set(user=tally.user, agent=agent, picture=record.avatar)
            Agent.objects.filter(pk=agent.pk).update(edited=False)
        except ValidationError as error:
            tally.skip(SkipReason.REFUSED, f"{agent.name}: {explain(error)}")
    return agent


def is_missed(file: AgentFile) -> bool:
    """Whether it is a deleted file that an import brings back. Onboarding, once it has ended, does not begin again."""
    return file.deleted and file.path != paths.BOOTSTRAP


def _name(record: AgentRecord) -> str:
    return " ".join(record.name.split())[:100].strip() or _("Imported")
