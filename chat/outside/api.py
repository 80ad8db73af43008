"""Routes for tool servers and web search, for who was told, and for other programs."""

from typing import Any
from uuid import UUID

from asgiref.sync import async_to_sync
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.views import APIView

from chat.outside.models import Connection, ToolServer, WebSearch
from chat.outside.reads import Read, last_reads
from chat.outside.servers import administration, connections
from chat.outside.servers.listing import tools_of
from chat.outside.views import own_connection, redirect_uri
from chat.outside.web import search_test
from identities.api.routes import OfAgent
from identities.models import Agent
from multimind.accounts.api.access import IsAdministrator, KeyAuthentication
from multimind.accounts.api.administration import Audited, with_changes
from multimind.accounts.models import ApiKey
from multimind.outbound.told import Recipient, recipients_of
from multimind.web.api import caller
from multimind.web.routes import Route, Routes


class ServerToolSerializer(serializers.Serializer):
    name = serializers.CharField()
    description = serializers.CharField()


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


class ToolServerSerializer(serializers.ModelSerializer):
    tools = ServerToolSerializer(many=True, read_only=True, help_text="As of the last test.")
    client_secret = serializers.CharField(write_only=True, required=False, allow_blank=True, max_length=2000)

    class Meta:
        model = ToolServer
        fields = ["id", "name", "url", "is_local", "tools", "hidden_tools"]
        fields += ["oauth_scopes", "oauth_issuer", "oauth_client_id", "client_secret"]


class ToolServers(Audited, viewsets.ModelViewSet):
    """MCP servers that speak streamable HTTP. One without a `url` is a command in the operator's configuration."""

    queryset = ToolServer.objects.none()
    serializer_class = ToolServerSerializer

    def get_queryset(self) -> QuerySet[ToolServer]:
        return connections.servers()

    def save(self, serializer: Any) -> None:
        secret = serializer.validated_data.get("client_secret")
        serializer.instance = administration.server_save(server=with_changes(serializer), client_secret=secret)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def test(self, request: Request, pk: Any) -> Response:
        """Asks the server for its tools. 424 when it does not give them."""
        server = administration.server_test(by=caller(request), server=self.get_object())
        return Response(ToolServerSerializer(server).data)


class WebSearchSerializer(serializers.ModelSerializer):
    class Meta:
        model = WebSearch
        exclude = ["id"]


class WebSearchSettings(Audited, generics.RetrieveUpdateAPIView):
    """The site's SearXNG server, and the private hosts whose pages may be read."""

    serializer_class = WebSearchSerializer

    def get_object(self) -> WebSearch:
        return WebSearch.current()


class SearchTestSerializer(serializers.Serializer):
    results = serializers.IntegerField()


class WebSearchRoutes(Routes):
    permission_classes = [IsAdministrator]

    @Route("POST", "test/", answer=SearchTestSerializer)
    def test(self) -> dict[str, int]:
        """Searches for one fixed word. 424 when that fails."""
        return {"results": search_test()}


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
