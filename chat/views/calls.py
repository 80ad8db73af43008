"""Tool calls in the chat: what each did or would do, and the person's answers to them."""

import json
from collections import defaultdict
from collections.abc import Sequence
from concurrent import futures
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import Q
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.functional import cached_property
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from chat.access import own_call, own_conversation
from chat.callers import actions
from chat.canvases.models import Canvas
from chat.canvases.services import named
from chat.conversations.context import TurnContext
from chat.conversations.services import tools_withdraw
from chat.forgetting import subjects
from chat.library import tables
from chat.models import ToolCall
from chat.prompt import canvases
from chat.tools.definitions import TOOLS
from chat.tools.wording import WORDING, name_of
from identities.agents import files
from multimind.accounts.http import SignedInRequest
from multimind.privacy import topics
from multimind.versions.diffs import FieldChange, LineChange, field_changes, line_changes
from multimind.versions.models import Revision
from multimind.versions.reading import fill
from multimind.web.events import PageEvent, done

QUICK_SECONDS = 0.5  # a call that ends within this never shows as running


@dataclass
class ShownCall:
    call: ToolCall
    changes: list[FieldChange] = field(default_factory=list)  # that it made to a profile or to notes
    lines: list[LineChange] = field(default_factory=list)  # that it changed, or would change, in a text
    files: list[tuple[str, str]] = field(default_factory=list)  # that it would run, or put in force
    canvas: Canvas | None = None  # that it wrote or read
    version: int = 0  # of that canvas, which it made
    replaces: str = ""  # the path of the skill that it would replace

    @property
    def asks(self) -> bool:
        """Whether it has buttons for the person."""
        offers = (self.call.tool, self.call.status) == ("propose_forgetting", ToolCall.Status.DONE)
        return offers or self.call.status in (ToolCall.Status.PENDING, ToolCall.Status.RUNNING)

    @property
    def icon(self) -> str:
        return WORDING[self.call.tool][0] if self.call.tool in WORDING else "wrench"

    @property
    def name(self) -> str:
        return name_of(self.call.tool)

    @property
    def outcome(self) -> str:
        if self.call.server and self.call.tool not in WORDING:
            return _("Used “%(tool)s” on %(server)s") % {"tool": self.name, "server": self.call.server}
        if self.call.tool in TOOLS and TOOLS[self.call.tool].writes and not self.call.revision_id:
            return _("“%(action)s” changed nothing.") % {"action": self.name}
        given = defaultdict(str, self.call.arguments)
        return str(WORDING[self.call.tool][2]) % given if self.call.tool in WORDING else self.name

    @cached_property
    def rows(self) -> list[list[str]]:
        """A query's result, with its header first."""
        return tables.rows_of(self.call)

    @property
    def is_cut(self) -> bool:
        return tables.is_cut(self.call)

    @property
    def arguments(self) -> list[tuple[str, str]]:
        return [
            (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2))
            for name, value in self.call.arguments.items()
            if not (name == "content" and self.lines)
        ]


def shown_calls(context: TurnContext, calls: Sequence[ToolCall]) -> list[ShownCall]:
    shown = [ShownCall(call) for call in calls]
    _add_changes([each for each in shown if each.call.tool not in canvases.TOOLS])
    _add_canvases(context, [each for each in shown if each.call.tool in canvases.TOOLS])
    waiting = [each for each in shown if each.call.status == ToolCall.Status.PENDING]
    if waiting and context.is_owners:
        texts = {file.path: file.current.text for file in files.files_of(context.agent)}
        for each in waiting:
            _add_proposal(each, texts)
    return shown


def _add_changes(shown: list[ShownCall]) -> None:
    made = Revision.objects.in_bulk([each.call.revision_id for each in shown if each.call.revision_id])
    if not made:
        return
    pairs = (Q(versioned=r.versioned_id, number__in=[r.number - 1, r.number]) for r in made.values())
    revisions = {(r.versioned_id, r.number): r for r in fill(Revision.objects.filter(Q(*pairs, _connector=Q.OR)))}
    for each in shown:
        if not (row := made.get(each.call.revision_id)):
            continue
        old, new = (revisions.get((row.versioned_id, number)) for number in (row.number - 1, row.number))
        if new and each.call.tool in ("update_profile", "memory_write"):
            each.changes = field_changes(old.fields if old else {}, new.fields)
        elif new:
            each.lines = list(line_changes(old.text if old else "", new.text))


def _add_canvases(context: TurnContext, shown: list[ShownCall]) -> None:
    if not shown:
        return
    own = Canvas.objects.filter(user=context.user, agent=context.agent).in_bulk()
    made = Revision.objects.only("versioned", "number").in_bulk([each.call.revision_id for each in shown])
    for each in shown:
        if revision := made.get(each.call.revision_id):
            each.canvas, each.version = own.get(revision.versioned_id), revision.number
        else:
            each.canvas = named(own.values(), each.call.arguments.get("name", ""))


def _add_proposal(shown: ShownCall, texts: dict[str, str]) -> None:
    arguments = shown.call.arguments
    match shown.call.tool:
        case "write_file":
            shown.lines = list(line_changes(texts.get(arguments["path"], ""), arguments["content"]))
        case "run_capability":
            shown.files = [file for file in texts.items() if file[0].startswith(f"capabilities/{arguments['name']}/")]
        case "promote_prompt":
            draft, skill = (f"{folder}/{arguments['name']}.md" for folder in ("prompts", "skills"))
            shown.files = [file for file in texts.items() if file[0] == draft]
            if shown.files and skill in texts:
                shown.replaces, shown.lines = skill, list(line_changes(texts[skill], texts[draft]))


@require_POST
def approve(request: SignedInRequest, id: UUID) -> HttpResponse:
    call = own_call(request.user, id)
    running = actions.action_approve(user=request.user, call=call, always="always" in request.POST)
    futures.wait([running], QUICK_SECONDS)
    return done(PageEvent.THREAD_CHANGED, PageEvent.CHAT_CHANGED)


def ended(request: SignedInRequest, id: UUID) -> HttpResponse:
    """What a running call's card asks every second."""
    is_running = own_call(request.user, id).status == ToolCall.Status.RUNNING
    return HttpResponse(status=204) if is_running else done(PageEvent.THREAD_CHANGED, PageEvent.CHAT_CHANGED)


@require_POST
def stop(request: SignedInRequest, id: UUID) -> HttpResponse:
    actions.action_stop(call=own_call(request.user, id))
    return done(PageEvent.THREAD_CHANGED)


@require_POST
def withdraw(request: SignedInRequest, id: UUID, tool: str) -> HttpResponse:
    tools_withdraw(user=request.user, conversations=[own_conversation(request.user, id)], tools=[tool])
    return done(PageEvent.CHAT_CHANGED)


@require_POST
def reject(request: SignedInRequest, id: UUID) -> HttpResponse:
    actions.action_reject(user=request.user, call=own_call(request.user, id))
    return done(PageEvent.THREAD_CHANGED)


@require_POST
def undo(request: SignedInRequest, id: UUID) -> HttpResponse:
    actions.call_undo(user=request.user, call=own_call(request.user, id))
    return done(PageEvent.PROFILE_CHANGED)


def result(request: SignedInRequest, id: UUID) -> HttpResponse:
    return tables.result_download(own_call(request.user, id))


def matches(request: SignedInRequest, id: UUID) -> HttpResponse:
    """What mentions the topic now. The request's own turn is among it, since this very call names the topic."""
    call = own_call(request.user, id)
    if (call.tool, call.status) != ("propose_forgetting", ToolCall.Status.DONE):
        raise Http404
    conversation = call.message.conversation
    found = subjects.search(request.user, topics.Topic.parse(call.arguments["query"], conversation.agent_id))
    values = {"matches": found, "next": reverse("chat:conversation", args=[conversation.pk])}
    return render(request, "privacy/_matches.html", values)
