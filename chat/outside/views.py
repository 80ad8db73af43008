"""An agent's Tools page, the switch in the message box, and the page "Who was told"."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from chat.conversations.context import TurnContext
from chat.models import Conversation
from chat.outside.models import Connection
from chat.outside.servers import connections
from chat.outside.servers.listing import tools_of
from chat.outside.web import search_switch
from identities.access import known_agent
from identities.agents.choices import agent_settings_of
from identities.models import Agent
from multimind.accounts.http import SignedInRequest
from multimind.accounts.models import User
from multimind.accounts.people import shareable
from multimind.errors import explain
from multimind.outbound.told import recipients_of
from multimind.text import storable


def own_connection(user: User, agent: Agent, server_id: UUID) -> Connection:
    return connections.connection_to(user, agent, get_object_or_404(connections.servers_for(user, agent), pk=server_id))


def redirect_uri(request: HttpRequest) -> str:
    """The SDK fills in the placeholder, so that no authorization server can pass for another."""
    return shareable(request, reverse("outside:signed-in", args=["ISSUER"])).replace("ISSUER", "{issuer_hash}")


def tools(request: SignedInRequest, id: UUID) -> HttpResponse:
    agent = known_agent(request.user, id)
    values = {
        "agent": agent,
        "cards": [(each, tools_of(each)) for each in connections.connections_of(request.user, agent)],
        "local_only": agent_settings_of(request.user, agent).local_only,
    }
    return render(request, "outside/tools.html", values)


@require_POST
@sensitive_post_parameters("token")
def connect(request: SignedInRequest, id: UUID, server_id: UUID) -> HttpResponse:
    connection, given, error = own_connection(request.user, known_agent(request.user, id), server_id), request.POST, ""
    try:
        match given.get("action"):
            case "sign-in":
                address = connections.sign_in_start(connection=connection, redirect_uri=redirect_uri(request))
                return HttpResponseClientRedirect(address)
            case "token" if not given.get("token", "").strip():
                raise ValidationError(_("Paste a token first."))
            case "token":
                connection = connections.connection_save(connection=connection, enabled=True, token=given["token"])
            case "forget":
                connection = connections.connection_save(connection=connection, enabled=False, token="")
            case "check":
                connection = connections.connection_save(connection=connection)
            case _:
                connection = connections.connection_save(connection=connection, enabled="enabled" in given)
    except ValidationError as refusal:
        error = explain(refusal)
    local_only = agent_settings_of(request.user, connection.agent).local_only
    values = {"connection": connection, "tools": tools_of(connection), "local_only": local_only, "error": error}
    return render(request, "outside/_server.html", values)


def signed_in(request: SignedInRequest, issuer: str) -> HttpResponse:
    """Where an authorization server sends the person back to."""
    connection = connections.signing_in(request.user, storable(request.GET.get("state", "")))
    try:
        here = shareable(request, request.get_full_path())
        connections.sign_in_finish(connection=connection, redirect_uri=redirect_uri(request), callback_url=here)
        messages.success(request, _("You are signed in to %(server)s.") % {"server": connection.server.name})
    except ValidationError as error:
        messages.error(request, explain(error))
    return redirect("outside:tools", connection.agent_id)


@require_POST
def web_search(request: SignedInRequest, id: UUID) -> HttpResponse:
    context = TurnContext(request.user, get_object_or_404(Conversation.objects.for_user(request.user), pk=id))
    try:
        search_switch(context=context, on="web_search" in request.POST)
    except ValidationError as error:
        messages.error(request, explain(error))
    return render(request, "outside/_web_switch.html", {"turn_context": context})


def told(request: SignedInRequest) -> HttpResponse:
    agents = Agent.objects.known_to(request.user).in_bulk()
    by_agent: dict[UUID | None, list] = {id: [] for id in [*agents, None]}
    for recipient in recipients_of(request.user):
        by_agent[recipient.agent_id if recipient.agent_id in agents else None].append(recipient)
    values = {
        "agents": [(id and agents[id], recipients) for id, recipients in by_agent.items() if recipients],
        "full_keys": request.user.api_keys.filter(agent_id=None).exclude(last_used_at=None),
    }
    return render(request, "outside/told.html", values)
