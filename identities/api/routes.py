from django.utils.functional import cached_property

from identities.access import known_agent, usable_agent
from identities.models import Agent
from multimind.web.routes import Routes


class OfAgent(Routes):
    """Routes under `agents/<uuid:id>/`."""

    @cached_property
    def agent(self) -> Agent:
        return known_agent(self.user, self.kwargs["id"])

    @cached_property
    def usable_agent(self) -> Agent:
        return usable_agent(self.user, self.kwargs["id"])
