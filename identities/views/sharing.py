from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from identities.access import usable_agent
from identities.profiles.editing import ProfileEdit
from identities.profiles.fields import label_of
from identities.profiles.profile_templates import template_erase
from identities.profiles.services import field_share
from identities.profiles.sharing import grid
from identities.views.profiles import form_context
from multimind.accounts.http import SignedInRequest
from multimind.web.idempotency import redirects_once


def shared_profile(request: SignedInRequest) -> HttpResponse:
    context = form_context(ProfileEdit.of(request.user, None)) | {"grid": grid(request.user)}
    return render(request, "identities/shared_profile.html", context)


@require_POST
def share(request: SignedInRequest, id: UUID) -> HttpResponse:
    agent, name, shared = usable_agent(request.user, id), request.POST.get("field", ""), "shared" in request.POST
    field_share(user=request.user, agent=agent, name=name, shared=shared)
    done = _("“%(field)s” is shared with %(agent)s.") if shared else _("“%(field)s” is not shared with %(agent)s.")
    messages.success(request, done % {"agent": agent.name, "field": label_of(name)})
    return HttpResponse(status=204)


@require_POST
@redirects_once
def erase_template(request: SignedInRequest, id: UUID) -> HttpResponse:
    return redirect("privacy:receipt", template_erase(user=request.user, template_id=id).pk)
