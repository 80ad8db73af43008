"""Starting a group conversation, joining one, and its members."""

from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from chat.access import own_conversation
from chat.conversations import groups, loans
from chat.conversations.services import conversation_create, conversation_update
from chat.models import Conversation
from chat.views.forms import AnswersForm, GroupForm, SharingForm, ShownForm
from identities.access import usable_agent
from multimind.accounts.http import SignedInRequest
from multimind.errors import NotAllowed, explain
from multimind.privacy.rows import kept_local
from multimind.web.events import PageEvent, done, firing
from multimind.web.forms import cleaned, errors_on, render_form
from multimind.web.idempotency import key_of


def create(request: SignedInRequest, id: UUID) -> HttpResponse:
    agent, form = usable_agent(request.user, id), GroupForm(request.POST or None)
    if form.is_valid():
        group = conversation_create(
            user=request.user, agent=agent, group=True, key=key_of(request), **form.cleaned_data
        )
        return HttpResponseClientRedirect(reverse("chat:conversation", args=[group.pk]))
    return render_form(request, "chat/_new_group.html", form, agent=agent)


def join(request: SignedInRequest, token: str) -> HttpResponse:
    try:
        group = groups.invited_to(request.user, token)
    except Http404 as error:
        return render(request, "chat/join.html", {"problem": str(error)}, status=404)
    except NotAllowed as error:
        return render(request, "chat/join.html", {"problem": explain(error)}, status=403)
    if group.memberships.filter(user=request.user).exists():
        return redirect("chat:conversation", group.pk)
    form = SharingForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with errors_on(form):
            groups.invitation_accept(user=request.user, token=token, **form.cleaned_data)
            return redirect("chat:conversation", group.pk)
    context = {"form": form, "group": group, "members": group.memberships.select_related("user")}
    return render(request, "chat/join.html", context)


def members(request: SignedInRequest, id: UUID) -> HttpResponse:
    group = _own_group(request, id)
    context = {
        "group": group,
        "members": group.memberships.select_related("user"),
        "kept_lines": groups.lines_kept_from(request.user, group),
        "shown": ShownForm(initial={"until": timezone.now().isoformat()}),
        "leaving_silences": groups.silences_agent(group, request.user.pk),
        "sharing": SharingForm(initial={"share_profile": group.share_profile}),  # type: ignore[attr-defined]
    }
    if groups.is_host(request.user, group):
        token = groups.invitation_create(user=request.user, conversation=group)
        context |= {
            "is_host": True,
            "invitation": request.build_absolute_uri(reverse("chat:join", args=[token])),
            "answers": AnswersForm(initial={"answers": group.answers}),
        }
    return render(request, "chat/_members.html", context)


@require_POST
def remove(request: SignedInRequest, id: UUID, member_id: UUID) -> HttpResponse:
    groups.member_remove(user=request.user, conversation=_own_group(request, id), member_id=member_id)
    if member_id != request.user.pk:
        return members(request, id)
    messages.success(request, _("You have left the group."))
    return HttpResponseClientRedirect(reverse("chat:home"))


@require_POST
def dismiss_removal(request: SignedInRequest, id: UUID) -> HttpResponse:
    groups.removal_dismiss(user=request.user, id=id)
    return HttpResponse()


@require_POST
def sharing(request: SignedInRequest, id: UUID) -> HttpResponse:
    return _save(request, id, SharingForm(request.POST))


@require_POST
def answers(request: SignedInRequest, id: UUID) -> HttpResponse:
    return _save(request, id, AnswersForm(request.POST))


@require_POST
def self_written(request: SignedInRequest, id: UUID) -> HttpResponse:
    groups.lines_allow(user=request.user, group=_own_group(request, id), **cleaned(ShownForm(request.POST)))
    return firing(members(request, id), PageEvent.CHAT_CHANGED)


def _save(request: SignedInRequest, id: UUID, form: SharingForm | AnswersForm) -> HttpResponse:
    """Saves one of a group's settings. It answers 200, since a 204 would close the dialog."""
    conversation_update(user=request.user, conversation=_own_group(request, id), **cleaned(form))
    messages.success(request, _("Saved."))
    return firing(HttpResponse(), PageEvent.CHAT_CHANGED)


def lend(request: SignedInRequest, id: UUID) -> HttpResponse:
    """Changes only the ticks that the person changed, so that a dialog left open sets no other back."""
    group = _own_group(request, id)
    facts = loans.lendable_facts(request.user, group)
    if request.method != "POST":
        values = {"group": group, "facts": facts, "local": kept_local(facts)}
        return render(request, "chat/_lend.html", values)
    ticked, shown = (set(request.POST.getlist(name)) for name in ("facts", "shown"))
    changed = [fact.pk for fact in facts if str(fact.pk) in ticked ^ shown]
    for fact_id in changed:
        loans.group_loan_set(user=request.user, fact_id=fact_id, group_id=group.pk, lent=str(fact_id) in ticked)
    if len(changed) < len(ticked ^ shown):
        messages.warning(request, _("A fact has changed since you opened this list. Check it again."))
    return done(PageEvent.CHAT_CHANGED)


def _own_group(request: SignedInRequest, id: UUID) -> Conversation:
    conversation = own_conversation(request.user, id)
    if not conversation.group:
        raise Http404
    return conversation
