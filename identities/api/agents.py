from collections.abc import Sequence
from uuid import UUID

from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response

from identities import seeds
from identities.access import known_agent, usable_agent
from identities.agents import services
from identities.agents.avatars import avatar_response, avatar_set
from identities.agents.choices import CHOICES, agent_settings_of, agent_settings_update
from identities.api.routes import OfAgent
from identities.models import Agent, AgentSettings
from multimind.accounts.api.access import IsAdministrator
from multimind.llm.models import ChatModel
from multimind.parsing import pictures
from multimind.privacy.api import PAGING, PreviewSerializer, preview_response
from multimind.web.idempotency import key_of
from multimind.web.routes import Route, Routes


class AgentInputSerializer(serializers.ModelSerializer):
    prompt = serializers.CharField(required=False, allow_blank=True, trim_whitespace=False, help_text="`AGENTS.md`.")
    model = serializers.PrimaryKeyRelatedField(
        queryset=ChatModel.objects.offered(), pk_field=serializers.UUIDField(), required=False, allow_null=True
    )

    class Meta:
        model = Agent
        fields = ["name", "description", "emoji", "greeting", "prompt", "model", "published"]


class AgentChangeSerializer(AgentInputSerializer):
    seen = serializers.DictField(
        child=serializers.CharField(allow_blank=True),
        required=False,
        help_text="Texts as the caller last read them, such as `prompt`. If one has changed since, the answer is 409.",
    )

    class Meta(AgentInputSerializer.Meta):
        fields = [*AgentInputSerializer.Meta.fields, "seen"]

    def validate_seen(self, seen: dict[str, str]) -> dict[str, str]:
        if not set(seen) <= set(services.TEXTS):
            raise serializers.ValidationError(
                _("Use only these names: %(names)s.") % {"names": ", ".join(services.TEXTS)}
            )
        return seen


class AgentSerializer(serializers.ModelSerializer):
    prompt = serializers.SerializerMethodField()
    owned = serializers.SerializerMethodField()

    class Meta:
        model = Agent
        fields = ["id", *AgentInputSerializer.Meta.fields, "owned", "created_at"]

    def get_prompt(self, agent: Agent) -> str:
        return self.context["prompts"].get(agent.pk, "")

    def get_owned(self, agent: Agent) -> bool:
        return agent.owner_id == self.context["request"].user.pk


class AgentNameSerializer(serializers.ModelSerializer):
    class Meta:
        model = Agent
        fields = ["id", "name"]


class ChoicesSerializer(serializers.ModelSerializer):
    class Meta:
        model = AgentSettings
        fields = CHOICES


class StarterSerializer(serializers.Serializer):
    key = serializers.CharField()
    name = serializers.CharField()
    description = serializers.CharField()


class PictureSerializer(serializers.Serializer):
    file = serializers.FileField()


class AgentRoutes(Routes):
    @Route("GET", "agents/", lists=AgentSerializer)
    def all(self) -> Response:
        """The caller's own agents, and those published to the site."""
        usable = Agent.objects.usable_by(self.user)
        return self.respond(usable, prompts=services.prompts_of(usable))

    @Route("POST", "agents/", body=AgentInputSerializer, answer=AgentSerializer, status=201, idempotent=True)
    def create(self) -> Response:
        """Make an agent. Without a prompt, it starts with an onboarding talk."""
        return self._shown(services.agent_create(user=self.user, idempotency_key=key_of(self.request), **self.given))

    @Route("GET", "agents/withdrawn/", lists=AgentNameSerializer)
    def withdrawn(self) -> QuerySet[Agent]:
        """Agents that the caller can no longer talk to, but still has data with."""
        return Agent.objects.known_to(self.user).exclude(pk__in=Agent.objects.usable_by(self.user))

    @Route("GET", "agents/<uuid:id>/", answer=AgentSerializer)
    def read(self, id: UUID) -> Response:
        """One agent. Of a withdrawn one, only the name and emoji are left."""
        agent = known_agent(self.user, id)
        if not agent.is_usable_by(self.user):
            agent.description, agent.greeting, agent.model = "", "", None
        return self._shown(agent)

    @Route("PATCH", "agents/<uuid:id>/", body=AgentChangeSerializer, answer=AgentSerializer)
    def change(self, id: UUID) -> Response:
        """Change or publish an agent."""
        return self._shown(services.agent_update(user=self.user, agent=known_agent(self.user, id), **self.changes))

    @Route("DELETE", "agents/<uuid:id>/")
    def erase(self, id: UUID) -> None:
        """Delete an agent, and all that the caller had with it. Other people keep their conversations."""
        services.agent_delete(user=self.user, agent=known_agent(self.user, id))

    @Route("GET", "agents/<uuid:id>/deletion-preview/", answer=PreviewSerializer, parameters=PAGING)
    def preview(self, id: UUID) -> Response:
        """What deleting this agent would erase."""
        return preview_response(self.request, services.agent_scope(self.user, known_agent(self.user, id)))

    @Route("POST", "agents/<uuid:id>/duplicate/", answer=AgentSerializer, status=201, idempotent=True)
    def duplicate(self, id: UUID) -> Response:
        """Make a private copy of an agent's files."""
        agent = usable_agent(self.user, id)
        return self._shown(services.agent_duplicate(user=self.user, agent=agent, idempotency_key=key_of(self.request)))

    @Route("GET", "agents/<uuid:id>/choices/", answer=ChoicesSerializer)
    def choices(self, id: UUID) -> AgentSettings:
        """What the caller allows this agent."""
        return agent_settings_of(self.user, known_agent(self.user, id))

    @Route("PATCH", "agents/<uuid:id>/choices/", body=ChoicesSerializer, answer=ChoicesSerializer)
    def choose(self, id: UUID) -> AgentSettings:
        """Switch memory, profile updates, "local models only" or heartbeats for this agent."""
        return agent_settings_update(user=self.user, agent=known_agent(self.user, id), **self.changes)

    @Route("GET", "starters/", lists=StarterSerializer)
    def starters(self) -> Sequence[seeds.Starter]:
        """The ready agents that a person can start from."""
        return seeds.starters_for(self.user)

    @Route("POST", "starters/<slug:key>/", answer=AgentSerializer, status=201, idempotent=True)
    def from_starter(self, key: str) -> Response:
        """Make an agent from a starter."""
        return self._shown(services.agent_from_starter(user=self.user, key=key, idempotency_key=key_of(self.request)))

    def _shown(self, agent: Agent) -> Response:
        return self.respond(agent, prompts=services.prompts_of([agent] if agent.is_usable_by(self.user) else []))


class AvatarRoutes(OfAgent):
    parser_classes = [MultiPartParser]

    @Route("GET", responses={(200, "image/png"): bytes})
    def read(self) -> HttpResponse:
        """The agent's picture."""
        return avatar_response(self.agent)

    @Route("PUT", body=PictureSerializer)
    def replace(self) -> None:
        """Set the agent's picture."""
        avatar_set(user=self.user, agent=self.agent, picture=self.given["file"].read(pictures.MAX_BYTES + 1))

    @Route("DELETE")
    def remove(self) -> None:
        """Remove the agent's picture."""
        avatar_set(user=self.user, agent=self.agent, picture=None)


class PublishedAgentSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    name = serializers.CharField()
    owner = serializers.CharField(source="owner.username")
    people = serializers.IntegerField(help_text="How many have met it.")
    files = serializers.IntegerField(source="file_count")


class ModerationRoutes(Routes):
    """What administrators see of agents: the published ones, and none of their text."""

    permission_classes = [IsAdministrator]

    @Route("GET", lists=PublishedAgentSerializer)
    def published(self) -> QuerySet[Agent]:
        """The agents that are published to the site."""
        return services.published_agents()

    @Route("POST", "<uuid:id>/unpublish/")
    def unpublish(self, id: UUID) -> None:
        """Make an agent private to its owner again."""
        if not services.agents_unpublish(administrator=self.user, agents=Agent.objects.filter(pk=id)):
            raise Http404
