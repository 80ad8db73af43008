"""The routes that mirror the console's pages for accounts."""

from typing import Any
from uuid import UUID

from django.contrib.admin.models import ADDITION
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import generics, mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from multimind.accounts import administration
from multimind.accounts.api.audited import Audited
from multimind.accounts.invitations import invitation_delete
from multimind.accounts.models import Invitation, OpenIDProvider, SitePolicy, User
from multimind.accounts.people import free_username, person_create, shareable
from multimind.accounts.roles import MEMBER_ID, Role
from multimind.database.sealing import seal
from multimind.web.api import caller


class WithRole(serializers.ModelSerializer):
    role = serializers.PrimaryKeyRelatedField(
        queryset=Role.objects.all(),
        pk_field=serializers.UUIDField(),
        required=False,
        allow_null=True,
        help_text="Null, like leaving it out at first, means Member.",
    )

    def validate_role(self, role: Role | None) -> Role:
        return role or Role.objects.get(pk=MEMBER_ID)


class PersonSerializer(WithRole):
    administrator = serializers.BooleanField(source="is_staff", required=False)
    active = serializers.BooleanField(source="is_active", required=False)

    class Meta:
        model = User
        read_only_fields = ["id", "locked", "date_joined", "last_login"]
        fields = ["username", "administrator", "active", "role", "daily_tokens", *read_only_fields]

    def validate_username(self, username: str) -> str:
        return free_username(username, keeper=self.instance)


class PasswordLinkSerializer(serializers.Serializer):
    link = serializers.URLField()


class SignUpLinkSerializer(WithRole):
    link = serializers.SerializerMethodField()

    class Meta:
        model = Invitation
        fields = ["id", "label", "link", "role", "uses_left", "expires_at", "created_at"]

    def get_link(self, invitation: Invitation) -> str:
        return shareable(self.context["request"], invitation.path)


class PolicySerializer(serializers.ModelSerializer):
    class Meta:
        model = SitePolicy
        exclude = ["id"]


class OpenIDProviderSerializer(serializers.ModelSerializer):
    secret = serializers.CharField(source="sealed_secret", write_only=True, required=False)
    redirect_uri = serializers.SerializerMethodField()

    class Meta:
        model = OpenIDProvider
        fields = ["id", "name", "slug", "issuer", "client_id", "secret", "redirect_uri"]

    def get_redirect_uri(self, provider: OpenIDProvider) -> str:
        return shareable(self.context["request"], provider.callback_path)

    def validate_secret(self, secret: str) -> str:
        return seal(secret)

    def validate_slug(self, slug: str) -> str:
        if self.instance and slug != self.instance.slug:
            raise serializers.ValidationError(_("The short name cannot change, because connections refer to it."))
        return slug


class People(Audited, mixins.CreateModelMixin, mixins.UpdateModelMixin, viewsets.ReadOnlyModelViewSet):
    """The site's people. To erase one, file a deletion request."""

    queryset = User.objects.order_by("username")
    serializer_class = PersonSerializer

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = person_create(username=serializer.validated_data["username"])
        administration.audit(caller(self.request), serializer.instance, [{"added": {}}], ADDITION)
        self.perform_update(serializer)

    def perform_update(self, serializer: Any) -> None:
        administration.person_update(by=caller(self.request), user=serializer.instance, **serializer.validated_data)

    @extend_schema(request=None, responses={201: PasswordLinkSerializer})
    @action(detail=True, methods=["post"], url_path="password-link")
    def password_link(self, request: Request, pk: UUID) -> Response:
        """Make a link that sets this person's password, once."""
        path = administration.password_link_make(by=caller(request), user=self.get_object())
        return Response({"link": shareable(request, path)}, 201)

    @extend_schema(responses={204: None})
    @action(detail=True, methods=["delete"], url_path="second-factor")
    def second_factor(self, request: Request, pk: UUID) -> Response:
        """Turn off two-factor sign-in for someone who has lost their device and codes."""
        administration.second_factor_remove(by=caller(request), user=self.get_object())
        return Response(status=204)


class Invitations(Audited, viewsets.ModelViewSet):
    """Links that let people sign up."""

    queryset = Invitation.objects.filter(for_first_administrator=False)
    serializer_class = SignUpLinkSerializer

    def remove(self, instance: Invitation) -> None:
        invitation_delete(invitation=instance)


class OpenIDProviders(Audited, viewsets.ModelViewSet):
    """Where people can sign in through OpenID Connect."""

    queryset = OpenIDProvider.objects.all()
    serializer_class = OpenIDProviderSerializer

    def remove(self, instance: OpenIDProvider) -> None:
        administration.provider_delete(provider=instance)


class Policy(Audited, generics.RetrieveUpdateAPIView):
    """The choices that hold for the whole site."""

    serializer_class = PolicySerializer

    def get_object(self) -> SitePolicy:
        return SitePolicy.current()
