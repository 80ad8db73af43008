"""Profiles, their sharing, and their templates."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.utils.functional import cached_property
from rest_framework import serializers

from identities.access import agent_or_shared, usable_agent
from identities.budget import Cost, profile_cost
from identities.models import Agent, ProfileTemplate
from identities.profiles import profile_templates, services
from identities.profiles.fields import MAX_FIELDS, MAX_NAME, flatten
from identities.profiles.visible import SharedField, cleared_ticks, grid
from multimind.versions.models import Revision
from multimind.versions.reading import history
from multimind.versions.serializers import RevisionSerializer
from multimind.versions.writing import Writer
from multimind.web.routes import Route, Routes


def _names(help_text: str) -> serializers.ListField:
    name = serializers.CharField(max_length=MAX_NAME)
    return serializers.ListField(child=name, max_length=2 * MAX_FIELDS, required=False, help_text=help_text)


class WithFields(serializers.Serializer):
    """Adds the key `fields`, a name that a serializer keeps for itself."""

    def get_fields(self) -> dict[str, serializers.Field]:
        return {"fields": serializers.DictField(required=False, allow_null=True), **super().get_fields()}


class ClearedTickSerializer(serializers.Serializer):
    agent = serializers.UUIDField()
    name = serializers.CharField()


class ProfileSerializer(WithFields):
    important = _names("Fields that are never trimmed.")
    inherit = _names("The shared fields that this agent may see.")
    version = serializers.IntegerField(required=False, help_text="When given and stale, the answer is 409.")


class SavedProfileSerializer(ProfileSerializer):
    unshared = ClearedTickSerializer(
        many=True, help_text="The shared fields that agents stopped seeing by this change."
    )


class ProfileVersionSerializer(WithFields, RevisionSerializer):
    pass


class OriginSerializer(serializers.Serializer):
    agent = serializers.UUIDField(allow_null=True, help_text="Whose profile to copy; null for the shared one.")


class UnsavedProfileSerializer(WithFields):
    important = _names("Fields that are never trimmed.")


class CostSerializer(serializers.Serializer):
    tokens = serializers.IntegerField(help_text="An upper estimate.")
    allowance = serializers.IntegerField(help_text="The share of the prompt that it can always count on.")
    trimmed = serializers.ListField(child=serializers.CharField(), help_text="What does not fit when space is short.")


class FillSerializer(serializers.Serializer):
    template = serializers.UUIDField()


def profile_shown(revision: Revision, cleared: Iterable[tuple[Agent, str]] = ()) -> dict[str, Any]:
    marks: dict[str, Any] = {"important": [], "inherit": []} | revision.marks
    unshared = [{"agent": agent.pk, "name": name} for agent, name in cleared]
    fields = revision.fields if revision.number else None
    return {"fields": fields, **marks, "version": revision.number, "unshared": unshared}


class ProfileRoutes(Routes):
    """They serve a profile with one agent and, without an `id`, the shared profile."""

    @cached_property
    def agent(self) -> Agent | None:
        return agent_or_shared(self.user, self.kwargs.get("id"))

    @Route("GET", answer=ProfileSerializer)
    def read(self) -> dict[str, Any]:
        """The profile. Its `fields` are null until first set."""
        return profile_shown(services.profile_of(self.user, self.agent).current)

    @Route("PUT", body=ProfileSerializer, answer=SavedProfileSerializer)
    def save(self) -> dict[str, Any]:
        """Replace whichever of `fields`, `important` and `inherit` is given."""
        with cleared_ticks(self.user) as cleared:
            saved = services.profile_save(by=Writer(self.user), agent=self.agent, **self.given)
        return profile_shown(saved, cleared)

    @Route("GET", "versions/", lists=ProfileVersionSerializer)
    def versions(self) -> list[Revision]:
        """The profile's versions, newest first."""
        return history(services.profile_of(self.user, self.agent))

    @Route("POST", "versions/<int:number>/restore/", answer=SavedProfileSerializer)
    def restore(self, number: int) -> dict[str, Any]:
        """Add a version equal to this one."""
        with cleared_ticks(self.user) as cleared:
            restored = services.profile_restore(by=Writer(self.user), agent=self.agent, number=number)
        return profile_shown(restored, cleared)

    @Route("POST", "copy/", body=OriginSerializer, answer=ProfileSerializer)
    def copy(self) -> dict[str, Any]:
        """Lay another of the caller's profiles over this one."""
        agent, origin = self.agent, agent_or_shared(self.user, self.given["agent"])
        return profile_shown(services.profile_copy(by=Writer(self.user), agent=agent, origin=origin))

    @Route("POST", "fill/", body=FillSerializer, answer=ProfileSerializer)
    def fill(self) -> dict[str, Any]:
        """Fill the profile's empty fields from one of the caller's templates."""
        filled = profile_templates.template_apply(user=self.user, agent=self.agent, template_id=self.given["template"])
        return profile_shown(filled)

    @Route("GET", "cost/", answer=CostSerializer)
    def cost(self) -> Cost:
        """What the profile costs in a prompt."""
        return profile_cost(self.user, self.agent)

    @Route("POST", "cost/", body=UnsavedProfileSerializer, answer=CostSerializer)
    def cost_unsaved(self) -> Cost:
        """What it would cost with these fields. Nothing is saved."""
        agent, fields = self.agent, flatten(self.given.get("fields") or {})
        return profile_cost(self.user, agent, fields=fields, important=self.given.get("important", ()))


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
        return profile_shown(services.field_share(user=self.user, agent=agent, **self.given))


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
