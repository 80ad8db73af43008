"""What administrators do with servers."""

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from chat.outside.models import Connection, ToolServer
from multimind.accounts.models import User
from multimind.database.loop import wait
from multimind.database.sealing import seal


def check_server(server: ToolServer) -> None:
    """Keeps the operator's commands apart: no page can make one, rename one or take its name."""
    before = ToolServer.objects.filter(pk=server.pk).first()
    if before and not before.url:
        if (server.name, server.url) != (before.name, ""):
            raise ValidationError(_("This server is a command. Only the operator can change its name or what it runs."))
    elif server.name in settings.TOOL_COMMANDS:
        raise ValidationError({"name": _("One of the operator's commands has this name.")})


@transaction.atomic
def server_save(*, server: ToolServer, client_secret: str | None = None) -> ToolServer:
    """Saves a server. People chose it and gave their tokens for one address, so neither follows it to another."""
    check_server(server)
    before = ToolServer.objects.select_for_update().filter(pk=server.pk).first()
    server.full_clean(exclude=["tools", *(["url"] if before and not before.url else [])])
    if before and before.url != server.url:
        server.connections.all().delete()
        server.tools = []
    if client_secret is not None or (before and before.oauth_issuer != server.oauth_issuer):
        server.sealed_secret = seal(client_secret or "")
    server.save()
    return server


def server_test(*, by: User, server: ToolServer) -> ToolServer:
    """Asks for its tools, with the administrator's own token or sign-in if they have one. Raises `OutsideError`."""
    from chat.outside.servers import client

    anonymous = server.connections.filter(sealed_token="", signed_in=False)
    own = server.connections.filter(user=by).exclude(pk__in=anonymous).first()
    server.tools = wait(client.list_tools(own or Connection(server=server)))
    if ToolServer.objects.filter(pk=server.pk, url=server.url).update(tools=server.tools) and not own:
        anonymous.update(tools=server.tools, problem="")
    return server
