"""Routes for a person's tool servers, for who was told, and for other programs."""

from typing import Any
from uuid import UUID

from asgiref.sync import async_to_sync
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.routers import SimpleRouter
from rest_framework.views import APIView

from chat.outside.admin_api import ServerToolSerializer, ToolServers, WebSearchRoutes, WebSearchSettings
from chat.outside.models import Connection
from chat.outside.reads import Read, last_reads
from chat.outside.servers import connections
from chat.outside.servers.listing import tools_of
from chat.outside.views import own_connection, redirect_uri
from identities.api.routes import OfAgent
from identities.models import Agent
from multimind.accounts.api.access import KeyAuthentication
from multimind.accounts.models import ApiKey
from multimind.outbound.told import Recipient, recipients_of
from multimind.web.routes import Route, Routes


class ConnectionSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="server.id", help_text="The server's.")
    name = serializers.CharField(source="server.name")
    is_local = serializers.BooleanField(source="server.is_local")
    enabled = serializers.BooleanField()
    has_token = serializers.BooleanField()
    signed_in = serializers.BooleanField()
    problem = serializers.CharField(help_text="Why its tools could not be listed, if so.")
    tools = serializers.SerializerMethodField()

    @extend_schema_field(ServerToolSerializer(many=True))
    def get_tools(self, connection: Connection) -> Any:
        return ServerToolSerializer(tools_of(connection), many=True).data


class ConnectionChangeSerializer(serializers.Serializer):
    enabled = serializers.BooleanField(required=False)
    token = serializers.CharField(
        required=False,
        allow_blank=True,
        allow_null=True,
        help_text="Sent as a bearer, and never shown. Empty removes the token or sign-in; left out, they stay.",
    )


class SignInSerializer(serializers.Serializer):
    url = serializers.CharField(help_text="To open in a browser in which the caller is signed in to this site.")


class RecipientSerializer(serializers.Serializer):
    agent = serializers.UUIDField(source="agent_id", allow_null=True)
    kind = serializers.CharField(
        help_text="`provider`, `tool_server`, `search_engine`, `web_page`, `key`, `link` or `push_service`."
    )
    name = serializers.CharField()
    times = serializers.IntegerField(allow_null=True)
    first_day = serializers.DateField(allow_null=True)
    last_day = serializers.DateField()
    last_at = serializers.DateTimeField(allow_null=True, help_text="Providers are counted by the day, in UTC.")


class KeyReadSerializer(serializers.Serializer):
    tool = serializers.CharField()
    at = serializers.DateTimeField()
    count = serializers.IntegerField(help_text="How many memories it was given.")
    memories = serializers.SerializerMethodField(help_text="The ids of those that are not forgotten since.")

    def get_memories(self, read: Any) -> list[str]:
        return [str(event.pk) for event in read.events]


class ConnectionRoutes(OfAgent):
    @Route("GET", lists=ConnectionSerializer)
    def all(self) -> list[Connection]:
        """The site's tool servers, each with the caller's choice for this agent."""
        return connections.connections_of(self.user, self.agent)

    @Route("GET", "<uuid:server_id>/", answer=ConnectionSerializer)
    def read(self, server_id: UUID) -> Connection:
        """The caller's choice of one server for this agent."""
        return own_connection(self.user, self.agent, server_id)

    @Route("PUT", "<uuid:server_id>/", body=ConnectionChangeSerializer, answer=ConnectionSerializer)
    def save(self, server_id: UUID) -> Connection:
        """Switch a server on or off, or give it a token. One that is on is asked for its tools again."""
        return connections.connection_save(connection=own_connection(self.user, self.agent, server_id), **self.given)

    @Route("POST", "<uuid:server_id>/sign-in/", answer=SignInSerializer)
    def sign_in(self, server_id: UUID) -> dict[str, str]:
        """Start the server's OAuth sign-in. 424 when it has none, or does not answer."""
        connection = own_connection(self.user, self.agent, server_id)
        return {"url": connections.sign_in_start(connection=connection, redirect_uri=redirect_uri(self.request))}


class ToldRoutes(Routes):
    @Route("GET", "told/", lists=RecipientSerializer)
    def told(self) -> list[Recipient]:
        """For each agent, the providers, tool servers, search engines and keys that were sent anything."""
        return recipients_of(self.user)

    @Route("GET", "keys/<uuid:id>/reads/", lists=KeyReadSerializer)
    def reads(self, id: UUID) -> list[Read]:
        """What a memory key last read with each tool."""
        key = get_object_or_404(self.user.api_keys, pk=id)
        return [read for read in last_reads(self.user) if read.key_id == key.pk]


class MemoryServer(APIView):
    """MCP over streamable HTTP. It takes no cookie, so another site's page cannot call it."""

    authentication_classes = [KeyAuthentication]
    for_memory_keys = True
    schema = None  # the protocol publishes its own

    def post(self, request: Request) -> HttpResponse:
        from chat.outside import programs

        key = request.auth
        assert isinstance(key, ApiKey)
        if not (agent := Agent.objects.usable_by(key.user).filter(pk__in=[key.agent_id]).first()):
            raise PermissionDenied(_("This agent is no longer available."))
        answer = async_to_sync(programs.answer)(key, agent, request.headers, request.body)
        return HttpResponse(answer.content, status=answer.status_code, content_type="application/json")


router = SimpleRouter(use_regex_path=False)
router.register("admin/tool-servers", ToolServers, "admin-tool-server")

urlpatterns = [
    *router.urls,
    path("admin/web-search/", WebSearchSettings.as_view(), name="admin-web-search"),
    *WebSearchRoutes.under("admin/web-search/"),
    *ConnectionRoutes.under("agents/<uuid:id>/tool-servers/"),
    *ToldRoutes.under(),
]
