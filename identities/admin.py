"""What administrators see of agents: the published ones, and none of their text."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from identities.agents.services import agents_unpublish, published_agents
from identities.models import Agent
from multimind.web.console import ReadOnlyAdmin


@admin.register(Agent)
class PublishedAgentAdmin(ReadOnlyAdmin):
    title = _("Published agents")
    fields = list_display = ("name", "owner_name", "people", "file_count")
    search_fields = ["name", "owner__username"]
    actions = ["unpublish"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Agent]:
        return published_agents()

    @admin.display(description=_("owner"), ordering="owner__username")
    def owner_name(self, agent: Any) -> str:
        return agent.owner.get_username()

    @admin.display(description=_("people who have met it"), ordering="people")
    def people(self, agent: Any) -> int:
        return agent.people

    @admin.display(description=_("files"), ordering="file_count")
    def file_count(self, agent: Any) -> int:
        return agent.file_count

    @admin.action(description=_("Unpublish the chosen agents"))
    def unpublish(self, request: Any, chosen: QuerySet[Agent]) -> None:
        count = agents_unpublish(administrator=request.user, agents=chosen)
        done = ngettext("%(count)d agent is private again.", "%(count)d agents are private again.", count)
        self.message_user(request, done % {"count": count})
