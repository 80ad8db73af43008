"""What a person does with a server for one agent: switch it on, give it a token, sign in."""

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from chat.conversations.services import tools_withdraw
from chat.models import Conversation
from chat.outside.models import Connection, ToolServer
from chat.outside.servers.listing import ServerTool
from identities.agents.choices import agent_settings_of, meet
from identities.models import Agent
from multimind.accounts.models import User
from multimind.database.locks import writing
from multimind.database.loop import wait
from multimind.database.sealing import seal
from multimind.errors import NotAllowed, OutsideError, explain

MAX_TOKEN_LENGTH = 8000


def servers() -> QuerySet[ToolServer]:
    """Every server that can be used. The operator's commands get their rows here."""
    ToolServer.objects.bulk_create([ToolServer(name=name) for name in settings.TOOL_COMMANDS], ignore_conflicts=True)
    return ToolServer.objects.available()


def servers_for(user: User, agent: Agent) -> QuerySet[ToolServer]:
    """Those that the person's role allows, and any other that still has their token, so that they can remove it."""
    if user.role.tool_servers is None:
        return servers()
    with_token = Connection.objects.filter(~Q(sealed_token="") | Q(signed_in=True), user=user, agent=agent)
    return servers().filter(Q(pk__in=user.role.tool_servers) | Q(pk__in=with_token.values("server")))


def connections_of(user: User, agent: Agent) -> list[Connection]:
    """One for each server, unsaved where the person has chosen nothing."""
    chosen = {row.server_id: row for row in Connection.objects.filter(user=user, agent=agent).select_related("server")}
    shown = servers_for(user, agent)
    return [chosen.get(server.pk) or Connection(user=user, agent=agent, server=server) for server in shown]


def connection_to(user: User, agent: Agent, server: ToolServer) -> Connection:
    found = Connection.objects.filter(user=user, agent=agent, server=server).select_related("server").first()
    return found or Connection(user=user, agent=agent, server=server)


def is_shut_out(connection: Connection) -> bool:
    return not connection.server.is_local and agent_settings_of(connection.user, connection.agent).local_only


def connection_save(*, connection: Connection, enabled: bool | None = None, token: str | None = None) -> Connection:
    """Saves the choice and, if the server is on, asks it for its tools.

    A `token` replaces any earlier token or sign-in, and an empty one removes them.
    """
    changes: dict[str, object] = {} if enabled is None else {"enabled": enabled}
    if enabled or token:
        _check_may_connect(connection)
    if token is not None:
        changes |= {"sealed_token": seal(_checked(connection.server, token)), "signed_in": False, "tools": []}
        if connection.signed_in:
            from chat.outside.servers import oauth

            wait(oauth.revoke(connection))
    if enabled is False or token is not None:
        _start_afresh(connection)
    with writing(connection.user_id):
        connection = _stored(connection, **changes, problem="")
        if token is not None:
            connection.secrets.all().delete()
    if connection.enabled and _is_allowed(connection) and not is_shut_out(connection):
        _tools_refresh(connection)
    return connection


def _start_afresh(connection: Connection) -> None:
    """Ends the sessions with the server, and has each of its tools ask again."""
    from chat.outside.servers import sessions

    tools = [ServerTool(connection, **tool).offered_name for tool in connection.tools]
    tools_withdraw(user=connection.user, conversations=Conversation.objects.filter(agent=connection.agent), tools=tools)
    wait(sessions.end_all(connection))


def sign_in_start(*, connection: Connection, redirect_uri: str) -> str:
    """Returns the address at which the person signs in."""
    from chat.outside.servers import oauth

    _check_may_connect(connection)
    if not connection.server.url:
        raise ValidationError(_("This server has no sign-in."))
    address, state = wait(oauth.start(connection := _stored(connection), redirect_uri))
    Connection.objects.filter(pk=connection.pk).update(sign_in_state=state)
    return address


def signing_in(user: User, state: str) -> Connection:
    """The connection whose sign-in the person comes back from."""
    waiting = Connection.objects.filter(user=user).exclude(sign_in_state="").select_related("server")
    return get_object_or_404(waiting, sign_in_state=state)


def sign_in_finish(*, connection: Connection, redirect_uri: str, callback_url: str) -> Connection:
    """Stores the tokens, and switches the server on."""
    from chat.outside.servers import oauth

    _check_may_connect(connection)
    wait(oauth.finish(connection, redirect_uri, callback_url))
    _start_afresh(connection)
    Connection.objects.filter(pk=connection.pk).update(signed_in=True, sealed_token="", tools=[])
    return connection_save(connection=connection, enabled=True)


def _stored(connection: Connection, **changes: object) -> Connection:
    user, agent = connection.user, connection.agent
    with writing(user.pk):
        meet(user, get_object_or_404(Agent.objects.known_to(user), pk=agent.pk))
        # What the person chose, they chose for this address.
        server = get_object_or_404(ToolServer, pk=connection.server_id, url=connection.server.url)
        stored = Connection.objects.update_or_create(changes, user=user, agent=agent, server=server)[0]
    stored.server = server
    return stored


def _tools_refresh(connection: Connection) -> None:
    """A server that fails keeps the tools that it had, since it may be back by the next call."""
    from chat.outside.servers import client

    try:
        connection.tools = wait(client.list_tools(connection))
    except OutsideError as error:
        connection.problem = explain(error)
    Connection.objects.filter(pk=connection.pk).update(tools=connection.tools, problem=connection.problem)


def _is_allowed(connection: Connection) -> bool:
    return connection.user.role.allows_tool_server(connection.server_id)


def _check_may_connect(connection: Connection) -> None:
    if not _is_allowed(connection):
        raise NotAllowed(_("Your role does not allow %(name)s.") % {"name": connection.server.name})
    if is_shut_out(connection):
        raise ValidationError(_("This agent is set to “local models only”, and this server is not local."))


def _checked(server: ToolServer, token: str) -> str:
    token = token.strip().removeprefix("Bearer ").strip()
    if token and not server.takes_token:
        raise ValidationError({"token": _("This server takes no token.")})
    if len(token) > MAX_TOKEN_LENGTH or not (token.isascii() and token.isprintable()):
        raise ValidationError({"token": _("A token is one line of Latin letters, digits and signs. Copy it again.")})
    return token
