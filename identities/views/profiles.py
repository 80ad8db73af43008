"""The pages of profiles. The same views serve a profile with one agent and, without an `id`, the shared profile."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import BadRequest, ValidationError
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from identities.access import agent_or_shared, known_agent, usable_agent
from identities.budget import profile_cost
from identities.models import Profile
from identities.profiles import profile_templates
from identities.profiles.editing import FieldRow, ProfileEdit
from identities.profiles.fields import label_of
from identities.profiles.profile_templates import template_erase
from identities.profiles.services import field_share, profile_of, profile_restore
from identities.profiles.visible import cleared_ticks, grid
from identities.views.forms import posted_number
from identities.views.history import history_page
from multimind.accounts.http import SignedInRequest
from multimind.errors import Conflict, explain
from multimind.text import listed, one_line, storable
from multimind.versions.writing import Writer
from multimind.web.events import PageEvent, done, firing
from multimind.web.idempotency import redirects_once


def profile(request: SignedInRequest, id: UUID) -> HttpResponse:
    context = _form_context(ProfileEdit.of(request.user, known_agent(request.user, id)))
    if "HX-Request" in request.headers:
        return render(request, "identities/_profile_dialog.html", context | {"in_dialog": True, "focus": 0})
    return render(request, "identities/profile.html", context)


@require_POST
def save(request: SignedInRequest, id: UUID | None = None) -> HttpResponse:
    draft = _posted(request, id)
    try:
        with _telling_of_cleared_ticks(request), transaction.atomic():
            draft.save()
            if name := request.POST.get("template_name", "").strip():
                profile_templates.template_save(user=request.user, name=name, origin=draft.agent)
    except Conflict:
        return _form(request, draft, status=409, stale=True, meanwhile=draft.catch_up())
    except ValidationError as error:
        return _form(request, draft, status=400, error=explain(error))
    messages.success(request, _("Saved. It applies from the next message."))
    if "in_dialog" in request.POST:
        return done(PageEvent.PROFILE_CHANGED)
    saved = _form(request, ProfileEdit.of(request.user, draft.agent), template_name="", unsaved=False)
    return firing(saved, PageEvent.PROFILE_CHANGED)


@require_POST
def rearrange(request: SignedInRequest, id: UUID | None = None) -> HttpResponse:
    """Changes the form's rows, and saves nothing."""
    draft = _posted(request, id)
    try:
        focus = _step(draft, request.POST["step"], request.POST.get("with", ""))
    except (LookupError, ValueError):
        raise BadRequest from None
    return _form(request, draft, focus=next((at for at, row in enumerate(draft.rows) if row is focus), None))


def _step(draft: ProfileEdit, step: str, argument: str) -> FieldRow | None:
    """Carries out the editor's button that was pressed. Returns the row to go on typing in."""
    match step:
        case "add":
            return draft.row(argument)
        case "up" | "down":
            return draft.move(int(argument), -1 if step == "up" else 1)
        case "remove":
            draft.remove(int(argument))
        case "suggest":
            rows = [draft.row(str(name)) for name in profile_templates.SUGGESTIONS[argument].fields]
            return rows[0]
        case "template":
            draft.take(profile_templates.template_of(draft.user, UUID(argument)), replace=False)
        case "copy":
            draft.take(profile_of(draft.user, known_agent(draft.user, UUID(argument))), replace=True)
        case _:
            raise LookupError(step)
    return None


@require_POST
def cost(request: SignedInRequest, id: UUID | None = None) -> HttpResponse:
    draft = _posted(request, id)
    found = profile_cost(draft.user, draft.agent, fields=draft.fields, important=draft.important)
    return render(request, "identities/_profile_cost.html", {"cost": found})


def history(request: SignedInRequest, id: UUID | None = None) -> HttpResponse:
    agent = agent_or_shared(request.user, id)

    def restore(number: int) -> None:
        with _telling_of_cleared_ticks(request):
            profile_restore(by=Writer(request.user), agent=agent, number=number)

    text = profile_of(request.user, agent)
    return history_page(request, "identities/profile_history.html", text, restore, request.path, agent=agent)


def _form_context(draft: ProfileEdit) -> dict[str, Any]:
    others = Profile.objects.filter(user=draft.user, agent__isnull=False, version__gt=0).select_related("agent")
    ids = [draft.agent.pk] if draft.agent else []
    return {
        "agent": draft.agent,
        "draft": draft,
        "cost": profile_cost(draft.user, draft.agent, fields=draft.fields, important=draft.important),
        "suggestions": profile_templates.SUGGESTIONS,
        "templates": profile_templates.templates_of(draft.user),
        "other_agents": [other.agent for other in others.order_by("agent__name") if other.agent != draft.agent],
        "urls": {to: reverse(f"identities:profile-{to}", args=ids) for to in ("save", "rows", "cost", "history")},
    }


def _posted(request: SignedInRequest, id: UUID | None) -> ProfileEdit:
    """Reads a posted profile form.

    Each row sends a `name` and a `text`; `important` lists the places of the marked rows.
    """
    data, user, agent = request.POST, request.user, agent_or_shared(request.user, id)
    marked = data.getlist("important")
    with suppress(ValueError):
        rows = [
            FieldRow(one_line(name), storable(text).strip(), str(place) in marked)
            for place, (name, text) in enumerate(zip(data.getlist("name"), data.getlist("text"), strict=True))
        ]
        draft = ProfileEdit(
            user, agent, posted_number(data, "version"), rows, [UUID(id) for id in data.getlist("origin")]
        )
        draft.unshared, draft.stored = data.getlist("unshared"), data.get("stored", "").split()
        draft.show_inherited()
        return draft
    raise BadRequest


def _form(request: SignedInRequest, draft: ProfileEdit, status: int = 200, **context: Any) -> HttpResponse:
    kept = {
        "in_dialog": "in_dialog" in request.POST,
        "template_name": request.POST.get("template_name", ""),
        "unsaved": True,
    }
    return render(request, "identities/_profile_form.html", _form_context(draft) | kept | context, status=status)


@contextmanager
def _telling_of_cleared_ticks(request: SignedInRequest) -> Iterator[None]:
    """Tells the person of each shared field that an agent stops seeing through the enclosed change."""
    with cleared_ticks(request.user) as cleared:
        yield
    agents = defaultdict(list)
    for agent, name in cleared:
        agents[name].append(agent.name)
    for name, names in agents.items():
        words = {"field": label_of(name), "agents": listed(names)}
        messages.warning(request, _("“%(field)s” is no longer shared with %(agents)s.") % words)


def shared_profile(request: SignedInRequest) -> HttpResponse:
    context = _form_context(ProfileEdit.of(request.user, None)) | {"grid": grid(request.user)}
    return render(request, "identities/shared_profile.html", context)


@require_POST
def share(request: SignedInRequest, id: UUID) -> HttpResponse:
    agent, name, shared = usable_agent(request.user, id), request.POST.get("field", ""), "shared" in request.POST
    field_share(user=request.user, agent=agent, name=name, shared=shared)
    text = _("“%(field)s” is shared with %(agent)s.") if shared else _("“%(field)s” is not shared with %(agent)s.")
    messages.success(request, text % {"agent": agent.name, "field": label_of(name)})
    return HttpResponse(status=204)


@require_POST
@redirects_once
def erase_template(request: SignedInRequest, id: UUID) -> HttpResponse:
    return redirect("privacy:receipt", template_erase(user=request.user, template_id=id).pk)
