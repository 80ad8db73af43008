"""Finding, writing, renaming and erasing canvases."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import SequenceMatcher
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import Max, QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from chat.canvases.models import MAX_NAME, Canvas
from identities.agents.choices import meet
from identities.models import Agent
from multimind.accounts.models import User
from multimind.database.locks import hold_id
from multimind.privacy.erasure import erase
from multimind.privacy.models import Erasure
from multimind.privacy.scopes import Scope
from multimind.text import fold, one_line, storable
from multimind.versions.models import Author, Entry, Revision
from multimind.versions.reading import load, revision_at
from multimind.versions.writing import Value, Writer, copies, lines, lock, revise, writing_as
from multimind.web.downloads import file_response

CANVAS = "canvas"  # the kinds of item that erase one, and one of its lines
CANVAS_LINE = "canvas_line"

MAX_CHARACTERS = 100_000
MAX_LINES = 5000
MAX_CANVASES = 200  # of one person with one agent


def canvases_with(user: User, agent: Agent) -> QuerySet[Canvas]:
    """Unloaded, the last changed first."""
    canvases = Canvas.objects.in_view().filter(user=user, agent=agent)
    return canvases.annotate(updated_at=Max("revisions__created_at")).order_by("-updated_at", "pk")


def own_canvas(user: Any, id: UUID, **more: UUID) -> Canvas:
    return load([get_object_or_404(Canvas.objects.select_related("agent"), user=user, pk=id, **more)])[0]


def named(canvases: Iterable[Canvas], name: str) -> Canvas | None:
    """The one of this name, in whatever case and spacing a model repeats it."""
    return next((canvas for canvas in canvases if _key(canvas.name) == _key(name)), None)


def _key(name: str) -> str:
    return fold(" ".join(name.split()))


def canvas_download(canvas: Canvas) -> HttpResponse:
    return file_response(canvas.current.text.encode(), canvas.file_name, "text/plain; charset=utf-8")


def canvas_create(*, by: Writer, agent: Agent, name: str, content: str = "") -> Canvas:
    with writing_as(by):
        meet(by.user, agent)
        canvas = Canvas(user=by.user, agent=agent, named_in_id=by.source_id)
        canvas.name = _free_name(canvas, name)
        canvas.save()
        check_count(canvas)
        return canvas_save(by=by, canvas=canvas, content=content)


def canvas_save(
    *, by: Writer, canvas: Canvas, content: str | None = None, name: str | None = None, version: int | None = None
) -> Canvas:
    """Changes the text, the name or both. A `version` that is no longer the current one is a conflict."""
    with _editing(by, canvas, version):
        if name is not None and (name := _free_name(canvas, name)) != canvas.name:
            canvas.name, canvas.named_in_id = name, by.source_id
            canvas.save(update_fields=["name", "named_in"])
        if content is not None:
            _revise(canvas, content, by)
    return canvas


def canvas_replace(*, by: Writer, canvas: Canvas, old: str, new: str) -> Canvas:
    """Replaces text that stands in exactly one place."""
    with _editing(by, canvas) as current:
        old = storable(old)
        if not (places := current.text.count(old) if old else 0):
            raise ValidationError(_("The canvas does not hold that text."))
        if places > 1:
            raise ValidationError(_("That text is in %(count)d places. Give more of it.") % {"count": places})
        _revise(canvas, current.text.replace(old, new), by)
    return canvas


def canvas_restore(*, by: Writer, canvas: Canvas, number: int) -> Canvas:
    with _editing(by, canvas):
        _revise(canvas, revision_at(canvas, number or -1).text, by)
    return canvas


def canvas_delete(*, user: User, canvas: Canvas) -> Erasure:
    return erase(Scope(user, agent_id=canvas.agent_id, items={CANVAS: [canvas.pk]}))


def checked_name(name: str) -> str:
    if not 0 < len(name := one_line(name)) <= MAX_NAME:
        raise ValidationError(
            {"name": _("A canvas needs a name of at most %(limit)d characters.") % {"limit": MAX_NAME}}
        )
    return name


def check_size(text: str) -> None:
    if len(text) > MAX_CHARACTERS or text.count("\n") >= MAX_LINES:
        message = _("A canvas holds at most %(characters)d characters in %(lines)d lines.")
        raise ValidationError({"content": message % {"characters": MAX_CHARACTERS, "lines": MAX_LINES}})


def check_count(new: Canvas) -> None:
    if Canvas.objects.filter(user=new.user_id, agent=new.agent_id).count() > MAX_CANVASES:
        raise ValidationError(_("You can have at most %(limit)d canvases with one agent.") % {"limit": MAX_CANVASES})


def _free_name(canvas: Canvas, name: str) -> str:
    name = checked_name(name)
    hold_id(canvas.agent_id)
    if named(Canvas.objects.filter(user=canvas.user_id, agent=canvas.agent_id).exclude(pk=canvas.pk), name):
        raise ValidationError({"name": _("There is a canvas of that name already, perhaps on another branch.")})
    return name


@contextmanager
def _editing(by: Writer, canvas: Canvas, version: int | None = None) -> Iterator[Revision]:
    with writing_as(by):
        if not Canvas.objects.filter(user=by.user, pk=canvas.pk).exists():
            raise Http404
        yield lock(canvas, expected_version=version)


def _revise(canvas: Canvas, content: str, by: Writer) -> None:
    check_size(content := storable(content))
    values = lines(content)
    revise(canvas, _with_sources(canvas.current.entries, values) if by.author == Author.AGENT else values, by=by)


def _with_sources(before: list[Entry], after: list[Value]) -> list[Value]:
    """Ties the agent's new lines to the turns behind the lines that they replace, so that forgetting finds them."""
    old, after = copies(before), list(after)
    matcher = SequenceMatcher(a=[line.text for line in old], b=[line.text for line in after])
    for operation, start, end, new_start, new_end in matcher.get_opcodes():
        if operation == "replace":
            sources = frozenset().union(*(line.sources for line in old[start:end]))
            after[new_start:new_end] = [Value("", line.text, sources) for line in after[new_start:new_end]]
    return after
