from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from identities.access import usable_agent
from identities.agents.services import agent_update, check_may_publish
from memory.workspace.folder import self_written
from multimind.accounts.http import SignedInRequest


def publish(request: SignedInRequest, id: UUID) -> HttpResponse:
    agent = usable_agent(request.user, id)
    check_may_publish(request.user)
    if request.method == "POST":
        agent_update(user=request.user, agent=agent, published=True)
        messages.success(request, _("Everyone whose role allows it can now talk to %(name)s.") % {"name": agent.name})
        return redirect("identities:agent", id)
    return render(request, "memory/publish.html", {"agent": agent, "written": self_written(request.user, agent)})
