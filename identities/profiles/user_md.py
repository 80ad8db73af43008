"""A profile as the Markdown file `USER.md`."""

import re
from collections.abc import Mapping

from identities import labels
from identities.profiles.fields import SPELLINGS, canonical

PATH = "USER.md"

_HEADING = re.compile(r"(#{1,6}) +(.*)")
# What blank OpenClaw and HelloClaw workspaces say to the agent. None of it is about the person.
_TEMPLATE_EXAMPLE = re.compile(r"^Use one directive per entry:\s+```[^`]*```", re.MULTILINE)
_TEMPLATE_PROSE = re.compile(
    r"not building a dossier|不是在?建立档案|\]\(/concepts/|^- Prefer \.\.\.$"
    r"|^(?:- )?(?:Store stable user preferences|Begin each directive|Keep only current directives"
    r"|When a preference changes, replace|Keep stable communication style|Save this file at the workspace root"
    r"|Replace the example below)"
)


def render(fields: Mapping[str, str], *, chinese: bool = False) -> str:
    def label(name: str) -> str:
        return SPELLINGS[name][chinese] if name in SPELLINGS else name

    lines = [f"# {PATH}", ""]
    for name, text in (fields or dict.fromkeys(("name", "address_as", "pronouns", "timezone", "notes"), "")).items():
        lines.append(labels.item(label(name), text, "：" if chinese else ":"))
    return "\n".join(lines) + "\n"


def parse(text: str) -> dict[str, str]:
    """Reads `USER.md` as fields.

    Labelled values become fields. Prose goes to the well-known field that its heading names, or `background`.
    """
    found: dict[str, list[str]] = {}
    section, heading = "background", ""
    for label, value in labels.contents(_TEMPLATE_EXAMPLE.sub("", text)):
        if label:
            found.setdefault(canonical(label), []).append(value)
        elif titled := _HEADING.fullmatch(value):
            known = canonical(titled[2]) in SPELLINGS
            section = canonical(titled[2]) if known else "background"
            heading = "" if known or titled[1] == "#" else value
        elif not value.strip():
            found.get(section, []).append("")
        elif not _TEMPLATE_PROSE.search(value.strip()):
            found.setdefault(section, []).extend(filter(None, [heading, value]))
            heading = ""
    fields = {name: "\n".join(parts).strip() for name, parts in found.items()}
    return {name: value for name, value in fields.items() if value}
