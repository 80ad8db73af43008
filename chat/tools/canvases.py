"""What the agent's tools do with canvases."""

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from chat.canvases import services
from chat.canvases.models import Canvas
from chat.canvases.services import named
from chat.conversations.context import TurnContext
from chat.prompt import canvases
from chat.tools.registry import Result
from identities.budget import prompt_room
from multimind.privacy.rows import kept_local
from multimind.versions.models import Author, EntrySource, Revision
from multimind.versions.reading import load
from multimind.versions.writing import Writer, lock

CANVASES = "canvases/"  # among what an agent can load, it stands for any canvas
RESULT_SHARE = 0.2  # of the prompt's room


def written(context: TurnContext, by: Writer, name: str, content: str) -> Revision:
    if not (canvas := _found(context, name)):
        return services.canvas_create(by=by, agent=context.agent, name=name, content=content).current
    _check_seen(lock(canvas), by)
    return services.canvas_save(by=by, canvas=canvas, content=content).current


def edited(context: TurnContext, by: Writer, name: str, old: str, new: str) -> Revision:
    return services.canvas_replace(by=by, canvas=_named(context, name), old=old, new=new).current


def read(context: TurnContext, name: str, start: int) -> Result:
    canvas, tokens = load([_named(context, name)])[0], int(prompt_room(context.target) * RESULT_SHARE)
    return Result("", parts=[canvases.fitted(canvas, max(start, 1), tokens)])


def _found(context: TurnContext, name: str) -> Canvas | None:
    canvas = named(Canvas.objects.filter(user=context.user, agent=context.agent), name)
    if canvas and not context.stays_local and kept_local([canvas]):
        raise ValidationError(_("That canvas is kept for local models."))
    return canvas


def _named(context: TurnContext, name: str) -> Canvas:
    if not (canvas := _found(context, name)):
        raise ValidationError(_("There is no such canvas."))
    return canvas


def _check_seen(current: Revision, by: Writer) -> None:
    """Refuses to replace the person's lines unread, or a text of which the agent has read only some."""
    just_written = set(EntrySource.objects.filter(source=by.source_id).values_list("entry", flat=True))
    lines = [line for line in current.entries if line.text.strip() and line.pk not in just_written]
    unread = [line for line in lines if line not in by.shown]
    if 0 < len(unread) < len(lines) or any(line.author != Author.AGENT for line in unread):
        raise ValidationError(_("The canvas has lines that the agent has not read. Read it first, or edit a part."))
