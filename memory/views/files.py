"""An agent's files, and publishing them. A view of one file takes its `path` from the query string."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from identities.access import usable_agent
from identities.agents import capabilities, files, paths
from identities.agents.services import agent_update, check_may_publish
from identities.budget import files_cost
from identities.models import Agent
from identities.profiles import user_md
from identities.views.forms import posted_number
from identities.views.history import history_page
from memory.views.forms import NewFileForm
from memory.views.saved import tell_saved
from memory.workspace import folder, memory_md
from memory.workspace.folder import WorkspaceFile
from multimind.accounts.http import SignedInRequest
from multimind.accounts.models import SitePolicy, User
from multimind.errors import Conflict, explain
from multimind.text import storable
from multimind.versions.diffs import line_changes
from multimind.versions.writing import Writer
from multimind.web.forms import errors_on, render_form

PURPOSES = {
    paths.AGENTS: _("Its role, principles and limits. Sent with every message."),
    paths.BOOTSTRAP: _("Guides your first conversation. It goes away once IDENTITY.md has a name."),
    paths.IDENTITY: _("Its name, kind, style and emoji. Sent with every message."),
    paths.SOUL: _("Its character. Sent with every message."),
    paths.CONTEXT: _("A glossary: what your terms mean, and which words to avoid. Sent with every message."),
    paths.POSTSCRIPT: _("Its last reminder. Sent after every message, where a model heeds it most."),
    paths.HEARTBEAT: _("What it reviews now and then, for people who let it write to them unprompted."),
    user_md.PATH: _("Your identity with this agent, as Markdown. Other people have their own."),
    memory_md.PATH: _("Its notes about you, as Markdown. Other people have their own."),
    "greetings": _("Another greeting, which people can choose when they start a conversation."),
    "skills": _("A skill. Sent with every message."),
    "prompts": _("The agent sees this file's name and summary, and loads it when it needs it."),
    "lore": _("A lore book, with one entry on each line. The Lore tab is the easier way to edit it."),
    "capabilities": _("Code that runs in a sandbox with no network or files, each time with the owner's approval."),
    "memory": _("A record of one day's notes and remembered turns. Other people have their own."),
}


@dataclass
class FileTree:
    name: str = ""
    is_open: bool = False
    files: list[tuple[str, str]] = field(default_factory=list)  # each one's name and path
    folders: dict[str, "FileTree"] = field(default_factory=dict)


def browse(request: SignedInRequest, id: UUID) -> HttpResponse:
    agent = usable_agent(request.user, id)
    path = request.GET.get("path") or folder.paths_of(request.user, agent)[0]
    try:
        file = folder.read(request.user, agent, path)
    except ValidationError as error:
        return _refused(request, agent, error)
    return render(request, "memory/files.html", _context(request.user, agent, file))


@require_POST
def save(request: SignedInRequest, id: UUID) -> HttpResponse:
    agent, path = usable_agent(request.user, id), request.GET.get("path", "")
    typed, version = storable(request.POST.get("content", "")), posted_number(request.POST, "version")
    left_out = folder.left_out(path, typed)
    if left_out and left_out != request.POST.getlist("left_out"):
        return _editor(request, agent, WorkspaceFile(path, typed, version, True), 409, left_out=left_out)
    try:
        file = folder.write(user=request.user, agent=agent, path=path, content=typed, version=version)
    except Conflict:
        return _conflict(request, agent, path, typed)
    except ValidationError as error:
        return _editor(request, agent, WorkspaceFile(path, typed, version, True), 400, error=explain(error))
    tell_saved(request, agent, is_memory=path == memory_md.PATH)
    return _editor(request, agent, file, 200)


def _conflict(request: SignedInRequest, agent: Agent, path: str, typed: str) -> HttpResponse:
    try:
        newer = folder.read(request.user, agent, path)
    except Http404:
        return _editor(request, agent, WorkspaceFile(path, typed, 0, True), 409, stale="deleted")
    file = WorkspaceFile(path, typed, newer.version, True)
    return _editor(request, agent, file, 409, stale=True, changes=list(line_changes(newer.content, typed)))


def new(request: SignedInRequest, id: UUID) -> HttpResponse:
    agent, form = usable_agent(request.user, id), NewFileForm(request.POST or None)
    files.require_owner(request.user, agent)
    if form.is_valid():
        with errors_on(form, "name"):
            file = files.file_start(user=request.user, agent=agent, **form.cleaned_data)
            return HttpResponseClientRedirect(_address(agent, file.path))
    return render_form(request, "memory/_new_file.html", form, agent=agent)


@require_POST
def act(request: SignedInRequest, id: UUID, action: str) -> HttpResponse:
    """Carries out a button beside a file, and then shows a file."""
    user, agent, path = request.user, usable_agent(request.user, id), request.GET.get("path", "")
    try:
        match action:
            case "start":
                files.file_start(user=user, agent=agent, kind=path)
            case "promote":
                name, was_told = paths.short_name(path), "replace" in request.POST
                path = files.draft_promote(by=Writer(user), agent=agent, name=name, replace=was_told).path
                messages.success(request, _("It is a skill now, and is sent with every message."))
            case "enable":
                capabilities.capability_enable(user=user, agent=agent, name=paths.capability_name(path))
                messages.success(request, _("The capability is enabled."))
            case "delete":
                folder.delete(user=user, agent=agent, path=path)
                messages.success(request, _("Deleted. You can restore it from “Deleted files”."))
                path = ""
    except ValidationError as error:
        return _refused(request, agent, error, path if action in ("enable", "promote") else "")
    return redirect(_address(agent, path))


def history(request: SignedInRequest, id: UUID) -> HttpResponse:
    agent, path = usable_agent(request.user, id), request.GET.get("path", "")
    if path == user_md.PATH:
        return redirect("identities:profile-history", id)
    if path == memory_md.PATH:
        return redirect("memory:notes-history", id)
    files.require_owner(request.user, agent)
    try:
        file = files.file_at(agent, path, or_deleted=True)
        restore = partial(files.file_restore, user=request.user, agent=agent, path=path)
        context = {"agent": agent, "file": file, "current": 0 if file.deleted else file.version}
        return history_page(request, "memory/file_history.html", file, restore, _address(agent, path), **context)
    except ValidationError as error:
        return _refused(request, agent, error)


def publish(request: SignedInRequest, id: UUID) -> HttpResponse:
    agent = usable_agent(request.user, id)
    check_may_publish(request.user)
    if request.method == "POST":
        agent_update(user=request.user, agent=agent, published=True)
        messages.success(request, _("Everyone whose role allows it can now talk to %(name)s.") % {"name": agent.name})
        return redirect("identities:agent", id)
    return render(request, "memory/publish.html", {"agent": agent, "written": folder.self_written(request.user, agent)})


def _context(user: User, agent: Agent, file: WorkspaceFile) -> dict[str, Any]:
    owned, listed = agent.owner_id == user.pk, folder.paths_of(user, agent)
    states, capability = capabilities.states_of(agent), paths.capability_name(file.path)
    context = {
        "agent": agent,
        "file": file,
        "purpose": PURPOSES.get("prompts" if paths.is_on_request(file.path) else file.path.partition("/")[0], ""),
        "is_own_file": owned and not folder.is_view(file.path),
        "root": _tree(listed, file.path),
        "cost": files_cost(user, agent),
        "waiting": [name for name, enabled in states.items() if not enabled],
        "capabilities_off": capability and not SitePolicy.current().capabilities_enabled,
    }
    if owned:
        context |= {
            "owned": True,
            "missing": [path for path in paths.TOP_LEVEL if path not in listed],
            "deleted": files.deleted_files(user, agent),
        }
    if owned and file.path.startswith("prompts/"):
        context["replaced"] = files.skill_replaced_by(agent, paths.short_name(file.path))
    if owned and not states.get(capability, True):
        context["to_review"] = [f for f in files.files_of(agent) if paths.capability_name(f.path) == capability]
    return context


def _editor(request: SignedInRequest, agent: Agent, file: WorkspaceFile, status: int, **context: Any) -> HttpResponse:
    return render(request, "memory/_workspace.html", _context(request.user, agent, file) | context, status=status)


def _refused(request: SignedInRequest, agent: Agent, error: ValidationError, path: str = "") -> HttpResponse:
    messages.error(request, explain(error))
    return redirect(_address(agent, path))


def _address(agent: Agent, path: str) -> str:
    return reverse("memory:files", args=[agent.pk], query={"path": path} if path else None)


def _tree(listed: list[str], chosen: str) -> FileTree:
    """The root of the tree of files. Folders start open, except the days of memory when none of them is `chosen`."""
    root = FileTree()
    for path in listed:
        *steps, name = path.split("/")
        node = root
        for step in steps:
            node = node.folders.setdefault(step, FileTree(step))
            node.is_open |= steps[0] != "memory" or path == chosen
        node.files.append((name, path))
    return root
