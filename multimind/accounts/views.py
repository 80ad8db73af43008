from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from multimind.accounts import invitations


@login_not_required
def join(request: HttpRequest, token: str) -> HttpResponse:
    if not invitations.usable_invitations().filter(token=token).exists():
        return render(request, "account/signup_closed.html", {"spent": True}, status=404)
    request.session[invitations.SESSION_KEY] = token
    return redirect("account_signup")
