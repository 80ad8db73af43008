from identities.models import Agent
from multimind.privacy.export import file_name


def readable_folder(agent: Agent) -> str:
    """Where an export puts what a person can read of this agent."""
    return f"readable/{file_name(agent.name, agent.id)}"
