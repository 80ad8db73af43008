"""Canvases in the prompt. Their names stand in its start, and those in use come with the new message."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, takewhile
from typing import Any

from django.db.models import OuterRef, Subquery
from django.utils.html import escape
from django.utils.translation import gettext_lazy as _

from chat.canvases.models import Canvas
from chat.canvases.services import named
from chat.models import Conversation, ToolCall
from chat.prompt.build import Materials
from chat.prompt.parts import Part, inert
from identities.budget import fitting
from multimind.text import count_tokens
from multimind.versions.models import Revision
from multimind.versions.reading import load

CANVAS, NAMES = "canvas", "canvases"  # the kinds of part
TITLES = {CANVAS: _("Canvas"), NAMES: _("The names of canvases")}
TOOLS = ("canvas_write", "canvas_edit", "canvas_read")

CANVASES_SHARE = 0.35  # of the prompt's room
NAMES_SHARE = 0.05
ROOM_STEP = 500  # so that a small edit seldom moves the history's start
FRAME_TOKENS = 160
MAX_IN_USE = 3


def with_canvases(materials: Materials, canvases: Sequence[Canvas], conversation: Conversation, room: int) -> Materials:
    """Names the canvases, and adds those that this branch has used. The last used is cut if it must be."""
    if not canvases:
        return materials
    allowance, in_use = int(room * CANVASES_SHARE), load(_in_use(canvases, conversation))
    parts = [*(fitted(each, 1, allowance) for each in in_use[:1]), *(part(each, each.current) for each in in_use[1:])]
    parts = fitting(parts, lambda each: each.tokens, allowance)
    needed = -(-sum(each.tokens for each in parts) // ROOM_STEP) * ROOM_STEP
    listed = fitting(canvases, lambda canvas: count_tokens(canvas.name) + 2, int(room * NAMES_SHARE))
    return replace(
        materials,
        standing=[*materials.standing, *([names_part(listed)] if listed else [])],
        references=[*materials.references, *parts],
        reference_room=materials.reference_room + min(needed, allowance),
    )


def _in_use(canvases: Sequence[Canvas], conversation: Conversation) -> list[Canvas]:
    """Those that the agent has written or read on the current branch, the last first."""
    calls = ToolCall.objects.filter(
        message__conversation=conversation.pk, message__current=True, tool__in=TOOLS, status=ToolCall.Status.DONE
    )
    written = Subquery(Revision.objects.filter(pk=OuterRef("revision_id")).values("versioned"))
    by_id = {canvas.pk: canvas for canvas in canvases}
    used = (
        by_id.get(id) or named(canvases, arguments.get("name", ""))
        for id, arguments in calls.reverse().values_list(written, "arguments")
    )
    return list(dict.fromkeys(filter(None, used)))[:MAX_IN_USE]


def names_part(canvases: Sequence[Canvas]) -> Part:
    listed = "\n".join(f"- {canvas.name}" for canvas in canvases)
    text = f"# Canvases\nTexts that you and the user keep beside the chat:\n{listed}"
    return Part(NAMES, text, {NAMES: [str(canvas.pk) for canvas in canvases]}, rows=canvases)


def fitted(canvas: Canvas, start: int, tokens: int) -> Part:
    """As much of a loaded canvas as fits, from the line with this number."""
    if (rest := part(canvas, canvas.current, start)).tokens <= tokens:
        return rest
    sizes = accumulate(count_tokens(line.text) + 1 for line in canvas.current.entries[start - 1 :])
    count = sum(1 for _size in takewhile(lambda size: size <= tokens - FRAME_TOKENS, sizes))
    return part(canvas, canvas.current, start, start + max(count, 1) - 1).within(tokens)


def part(canvas: Canvas, revision: Revision, start: int = 1, end: int | None = None) -> Part:
    """One version of a canvas, or a range of its lines."""
    ids = revision.entry_ids[start - 1 : end]
    standing = {line.pk: line for line in revision.entries}
    lines = [standing[id] for id in ids if id in standing]
    text = inert(CANVAS, "\n".join(line.text for line in lines))
    text = f'<canvas name="{escape(canvas.name)}">\n{text}\n</canvas>'
    lead = "[The canvas as it is now. The user sees it beside the chat, and may have edited it.]"
    if end and end < len(revision.entry_ids):
        text += f"\n[It has {len(revision.entry_ids)} lines. canvas_read with start={end + 1} gives more.]"
    ref: dict[str, Any] = {CANVAS: str(canvas.pk), "revision": str(revision.pk), "start": start, "end": end}
    return Part(CANVAS, f"{lead}\n{text}", ref, rows=[canvas, *lines])
