"""Notes as the Markdown file `MEMORY.md`."""

from collections.abc import Mapping

from identities import labels
from multimind.text import excerpt, storable

PATH = "MEMORY.md"


def render(notes: Mapping[str, str], title: str = PATH) -> str:
    items = (f"- **{key}:** {value}".replace("\n", "\n  ") for key, value in notes.items())
    return "\n".join([f"# {title}", "", *items, ""])


def parse(text: str) -> dict[str, str]:
    """A line without a label becomes a note too, under its own first words."""
    notes: dict[str, str] = {}
    for label, value in labels.items(storable(text).removeprefix("\ufeff")):
        if not label:
            value = "" if value.startswith("#") else value.strip().removeprefix("- ")
        if value:
            key = label or excerpt(value, [], 30)
            notes[key] = f"{notes[key]}\n{value}" if key in notes else value
    return notes
