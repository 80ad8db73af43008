from chat.imports.agents import agent_add
from chat.imports.readers.values import mapping, text
from chat.imports.records import AgentRecord, ExportRow, SkipReason
from chat.imports.restoring.ids import ExportTally
from identities.agents.choices import agent_settings_update
from identities.agents.services import AGENT
from identities.models import Agent
from identities.stores.names import AGENT_FIELDS

# Heartbeats stay off, and the agent private, until the person says otherwise here.
_CHOICES = ("memory_enabled", "learns_profile", "local_only")


def agent_restore(tally: ExportTally, row: ExportRow) -> None:
    """Makes the agent, unless it is here.

    Someone else's agent comes back as a private one of the same name, to hold what the person had with it.
    """
    details = {name: text(row.fields.get(name)) for name in ("name", "description", "emoji", "greeting")}
    details |= {name: "" for kind, name in AGENT_FIELDS.items() if tally.was_erased(row.fields.get("id"), kind)}
    given = mapping(row.fields.get("choices"))
    if agent := tally.find_agent(row.fields.get("id")):
        if given.get("local_only") is True:  # what follows was stored under it
            agent_settings_update(user=tally.run.user, agent=agent, local_only=True)
        tally.skip(SkipReason.ALREADY, details["name"])
        return
    tally.check_not_erased(row.fields["id"], AGENT)
    record = AgentRecord(found_by="key", avatar=row.data, **details)
    agent = agent_add(tally, record, tally.new_id(row.fields["id"]), tally.id_for(Agent, row.fields["id"]))
    choices = {name: given[name] for name in _CHOICES if isinstance(given.get(name), bool)}
    agent_settings_update(user=tally.run.user, agent=agent, **choices)
    left_off = {"published": row.fields.get("published"), "heartbeat_enabled": given.get("heartbeat_enabled")}
    tally.suggestions |= {name: True for name, value in left_off.items() if value is True}
    tally.suggestions |= {"stand_ins": False} if given.get("stand_ins") is False else {}
