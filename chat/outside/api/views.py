from uuid import UUID

from django.shortcuts import get_object_or_404

from chat.outside.api import serializers
from chat.outside.models import Connection
from chat.outside.programs.reads import Read, last_reads
from chat.outside.servers import connections
from chat.outside.views import own_connection, redirect_uri
from identities.api.routes import OfAgent
from multimind.outbound.told import Recipient, recipients_of
from multimind.web.routes import Route, Routes


class ConnectionRoutes(OfAgent):
    @Route("GET", lists=serializers.ConnectionSerializer)
    def all(self) -> list[Connection]:
        """The site's tool servers, each with the caller's choice for this agent."""
        return connections.connections_of(self.user, self.agent)

    @Route("GET", "<uuid:server_id>/", answer=serializers.ConnectionSerializer)
    def read(self, server_id: UUID) -> Connection:
        """The caller's choice of one server for this agent."""
        return own_connection(self.user, self.agent, server_id)

    @Route(
        "PUT", "<uuid:server_id>/", body=serializers.ConnectionChangeSerializer, answer=serializers.ConnectionSerializer
    )
    def save(self, server_id: UUID) -> Connection:
        """Switch a server on or off, or give it a token. One that is on is asked for its tools again."""
        return connections.connection_save(connection=own_connection(self.user, self.agent, server_id), **self.given)

    @Route("POST", "<uuid:server_id>/sign-in/", answer=serializers.SignInSerializer)
    def sign_in(self, server_id: UUID) -> dict[str, str]:
        """Start the server's OAuth sign-in. 424 when it has none, or does not answer."""
        connection = own_connection(self.user, self.agent, server_id)
        return {"url": connections.sign_in_start(connection=connection, redirect_uri=redirect_uri(self.request))}


class ToldRoutes(Routes):
    @Route("GET", "told/", lists=serializers.RecipientSerializer)
    def told(self) -> list[Recipient]:
        """For each agent, the providers, tool servers, search engines and keys that were sent anything."""
        return recipients_of(self.user)

    @Route("GET", "keys/<uuid:id>/reads/", lists=serializers.KeyReadSerializer)
    def reads(self, id: UUID) -> list[Read]:
        """What a memory key last read with each tool."""
        key = get_object_or_404(self.user.api_keys, pk=id)
        return [read for read in last_reads(self.user) if read.key_id == key.pk]
