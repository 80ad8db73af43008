"""PowerPoint files."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from pptx import Presentation
from pptx.shapes.group import GroupShape

from multimind.parsing import layout


def slide_texts(data: bytes) -> Iterator[str]:
    """Each slide's title, its shapes, and then the speaker's notes."""
    for slide in Presentation(io.BytesIO(data)).slides:
        title = slide.shapes.title
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        others = _texts(shape for shape in slide.shapes if shape != title)
        yield layout.blocks([layout.heading(title.text) if title else "", *others, notes.text if notes else ""])


def _texts(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from _texts(shape.shapes)
        elif shape.has_text_frame:
            yield shape.text_frame.text.replace("\v", "\n")
        elif getattr(shape, "has_table", False):
            yield layout.table([cell.text for cell in row.cells] for row in shape.table.rows)
