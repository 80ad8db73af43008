from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from identities.access import agent_or_shared
from identities.api.profiles import OriginSerializer, ProfileSerializer, profile_response
from identities.profiles import profile_templates
from multimind.web.api import caller, listed, validated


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


class FillSerializer(serializers.Serializer):
    template = serializers.UUIDField()


class Suggestions(GenericAPIView):
    @extend_schema(responses=SuggestionSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Ready sets of field names, in the caller's language."""
        rows = [
            {"key": key, "name": suggestion.name, "field_names": suggestion.fields}
            for key, suggestion in profile_templates.SUGGESTIONS.items()
        ]
        return listed(request, rows, SuggestionSerializer)


class Templates(GenericAPIView):
    @extend_schema(responses=TemplateSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The caller's own profile templates."""
        return listed(request, profile_templates.templates_of(caller(request)), TemplateSerializer)

    @extend_schema(request=NewTemplateSerializer, responses={201: TemplateSerializer})
    def post(self, request: Request) -> Response:
        """Keep one of the caller's profiles as a template."""
        given = validated(NewTemplateSerializer, request.data)
        origin = agent_or_shared(request.user, given["agent"])
        template = profile_templates.template_save(user=caller(request), name=given["name"], origin=origin)
        return Response(TemplateSerializer(template).data, 201)


class OneTemplate(APIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: UUID) -> Response:
        """Erase a template. Profiles that were filled from it keep their values."""
        profile_templates.template_erase(user=caller(request), template_id=id)
        return Response(status=204)


class Fill(APIView):
    @extend_schema(request=FillSerializer, responses=ProfileSerializer)
    def post(self, request: Request, id: UUID | None = None) -> Response:
        """Fill the profile's empty fields from one of the caller's templates."""
        agent, template = agent_or_shared(request.user, id), validated(FillSerializer, request.data)["template"]
        filled = profile_templates.template_apply(user=caller(request), agent=agent, template_id=template)
        return profile_response(filled)
