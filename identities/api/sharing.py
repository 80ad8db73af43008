from typing import Any

from rest_framework import serializers

from identities.access import usable_agent
from identities.api.profiles import ProfileSerializer, profile_shown
from identities.profiles.services import field_share
from identities.profiles.sharing import SharedField, grid
from multimind.web.routes import Route, Routes


class CellSerializer(serializers.Serializer):
    agent = serializers.UUIDField(source="agent.pk")
    shared = serializers.BooleanField()
    override = serializers.CharField(help_text="The agent's own value for this field, which wins.")


class SharedFieldSerializer(serializers.Serializer):
    name = serializers.CharField()
    text = serializers.CharField()
    agents = CellSerializer(source="cells", many=True)


class TickSerializer(serializers.Serializer):
    agent = serializers.UUIDField()
    name = serializers.CharField()
    shared = serializers.BooleanField()


class SharingRoutes(Routes):
    @Route("GET", lists=SharedFieldSerializer)
    def read(self) -> list[SharedField]:
        """Each field of the shared profile, and which agents may see it."""
        return grid(self.user)

    @Route("POST", body=TickSerializer, answer=ProfileSerializer)
    def tick(self) -> dict[str, Any]:
        """Add one name to an agent's `inherit`, or take it out."""
        agent = usable_agent(self.user, self.given.pop("agent"))
        return profile_shown(field_share(user=self.user, agent=agent, **self.given))
