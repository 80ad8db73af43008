"""A profile as the Markdown file `USER.md`."""

import re
from collections.abc import Mapping

from identities import labels
from identities.fields import SPELLINGS, canonical
from multimind.text import storable

PATH = "USER.md"

_HEADING = re.compile(r"(#{1,6}) +(.*)")
# What blank workspace templates say to the agent: a rule, a line in italics, or one of their stock sentences.
_TEMPLATE_PROSE = re.compile(
    r"-{3,}|_[^_]+_|\*[^*]+\*|<!--.*-->|.*(?:building a dossier|The more you know, the better|建立档案|了解得?越多).*"
)


def render(fields: Mapping[str, str], *, chinese: bool = False) -> str:
    def label(name: str) -> str:
        return SPELLINGS[name][chinese] if name in SPELLINGS else name

    lines = [f"# {PATH}", ""]
    for name, text in (fields or dict.fromkeys(("name", "address_as", "pronouns", "timezone", "notes"), "")).items():
        continued = text.replace("\n", "\n  ")
        lines.append(f"- **{label(name)}{'：' if chinese else ':'}** {continued}".rstrip(" "))
    return "\n".join(lines) + "\n"


def parse(text: str) -> dict[str, str]:
    """Labelled values become fields. Prose goes to the well-known field that its heading names, or `background`."""
    found: dict[str, list[str]] = {}
    section, heading = "background", ""
    for label, value in labels.items(labels.split_front_matter(storable(text).removeprefix("\ufeff"))[1]):
        if label:
            found.setdefault(canonical(label), []).append(value)
        elif titled := _HEADING.fullmatch(value):
            known = canonical(titled[2]) in SPELLINGS
            section = canonical(titled[2]) if known else "background"
            heading = "" if known or titled[1] == "#" else value
        elif not value.strip():
            found.get(section, []).append("")
        elif not (labels.is_placeholder(value) or _TEMPLATE_PROSE.fullmatch(value.strip())):
            found.setdefault(section, []).extend(filter(None, [heading, value]))
            heading = ""
    fields = {name: "\n".join(parts).strip() for name, parts in found.items()}
    return {name: value for name, value in fields.items() if value}
