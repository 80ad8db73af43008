"""The administrators' routes for tool servers and web search."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from chat.outside.models import ToolServer, WebSearch
from chat.outside.servers import administration, connections
from chat.outside.web import search_test
from multimind.accounts.api.access import IsAdministrator
from multimind.accounts.api.audited import Audited, with_changes
from multimind.web.api import caller
from multimind.web.routes import Route, Routes


class ServerToolSerializer(serializers.Serializer):
    name = serializers.CharField()
    description = serializers.CharField()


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
