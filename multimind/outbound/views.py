"""The page Usage: what a person's calls cost, and their own keys."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from multimind.accounts.http import SignedInRequest
from multimind.errors import explain
from multimind.llm import own_keys
from multimind.outbound.usage import own_usage


def usage(request: SignedInRequest) -> HttpResponse:
    values = own_usage(request.user) | {"providers": own_keys.providers_for(request.user)}
    return render(request, "accounts/usage.html", values)


@require_POST
@sensitive_post_parameters("key")
def own_key(request: SignedInRequest, id: UUID) -> HttpResponse:
    provider = get_object_or_404(own_keys.providers_for(request.user), pk=id)
    try:
        if "remove" in request.POST:
            own_keys.own_key_remove(user=request.user, provider=provider)
            messages.success(request, _("Your key is removed."))
        else:
            own_keys.own_key_save(user=request.user, provider=provider, key=request.POST.get("key", ""))
            messages.success(request, _("Your calls to %(provider)s now use your key.") % {"provider": provider})
    except ValidationError as error:
        messages.error(request, explain(error))
    return redirect("outbound:usage")
