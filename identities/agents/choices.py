"""What each person allows each agent."""

from uuid import UUID

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from identities.agents import paths
from identities.models import Agent, AgentSettings
from multimind.accounts.models import User
from multimind.database.choices import lasting
from multimind.database.locks import writing
from multimind.outbound.standins.mask import Hiding

_NARROW = {
    "memory_enabled": False,
    "learns_profile": False,
    "local_only": True,
    "stand_ins": True,
    "heartbeat_enabled": False,
}
CHOICES = tuple(_NARROW)


def agent_settings_of(user: User, agent: Agent) -> AgentSettings:
    """The person's choices for this agent; the defaults, unsaved, if the two have not met."""
    agent_settings = AgentSettings.objects.filter(user=user, agent=agent).first() or AgentSettings()
    agent_settings.user, agent_settings.agent = user, agent
    return agent_settings


def hiding_of(agent_settings: AgentSettings) -> Hiding:
    return Hiding(is_on=agent_settings.stand_ins, agent_name=agent_settings.agent.name)


def meet(user: User, agent: Agent) -> None:
    """Records that a person has met an agent. Whatever first stores something of the two calls it."""
    AgentSettings.objects.bulk_create([AgentSettings(user=user, agent=agent)], ignore_conflicts=True)


def has_heartbeat(agent: Agent) -> bool:
    return agent.files.filter(path=paths.HEARTBEAT, deleted=False).exists()


def agent_settings_update(*, user: User, agent: Agent, **choices: bool) -> AgentSettings:
    starts_heartbeat = choices.get("heartbeat_enabled") and not agent_settings_of(user, agent).heartbeat_enabled
    if starts_heartbeat and not has_heartbeat(agent):
        raise ValidationError({"heartbeat_enabled": _("This agent has no HEARTBEAT.md, so it has nothing to review.")})
    with writing(user.pk):
        meet(user, agent)
        own = AgentSettings.objects.filter(user=user, agent=agent)
        narrowing = {name: value for name, value in choices.items() if value == _NARROW.get(name)}
        if narrowing and not own.filter(**narrowing).exists():
            _narrow(person_id=user.pk, agent_id=agent.pk, **narrowing)
        own.update(**choices)
    return agent_settings_of(user, agent)


@lasting("agent_narrowed")
def _narrow(*, person_id: UUID, agent_id: UUID, **choices: bool) -> None:
    if User.objects.filter(pk=person_id).exists() and Agent.objects.filter(pk=agent_id).exists():
        AgentSettings.objects.update_or_create(user_id=person_id, agent_id=agent_id, defaults=choices)
