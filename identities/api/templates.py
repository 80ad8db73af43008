from typing import Any
from uuid import UUID

from rest_framework import serializers

from identities.access import agent_or_shared
from identities.api.profiles import OriginSerializer
from identities.models import ProfileTemplate
from identities.profiles import profile_templates
from multimind.web.routes import Route, Routes


class SuggestionSerializer(serializers.Serializer):
    key = serializers.CharField()
    name = serializers.CharField()
    field_names = serializers.ListField(child=serializers.CharField())


class TemplateSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    name = serializers.CharField()

    def get_fields(self) -> dict[str, serializers.Field]:
        return super().get_fields() | {"fields": serializers.DictField(source="current.fields")}


class NewTemplateSerializer(OriginSerializer):
    name = serializers.CharField()


class TemplateRoutes(Routes):
    @Route("GET", "profile-suggestions/", lists=SuggestionSerializer)
    def suggestions(self) -> list[dict[str, Any]]:
        """Ready sets of field names, in the caller's language."""
        return [
            {"key": key, "name": suggestion.name, "field_names": suggestion.fields}
            for key, suggestion in profile_templates.SUGGESTIONS.items()
        ]

    @Route("GET", "profile-templates/", lists=TemplateSerializer)
    def all(self) -> list[ProfileTemplate]:
        """The caller's own profile templates."""
        return profile_templates.templates_of(self.user)

    @Route("POST", "profile-templates/", body=NewTemplateSerializer, answer=TemplateSerializer, status=201)
    def create(self) -> ProfileTemplate:
        """Keep one of the caller's profiles as a template."""
        origin = agent_or_shared(self.user, self.given["agent"])
        return profile_templates.template_save(user=self.user, name=self.given["name"], origin=origin)

    @Route("DELETE", "profile-templates/<uuid:id>/")
    def erase(self, id: UUID) -> None:
        """Erase a template. Profiles that were filled from it keep their values."""
        profile_templates.template_erase(user=self.user, template_id=id)
