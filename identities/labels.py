"""Writing and reading Markdown lists of labelled values, such as `- **Name:** Pip`, as people really type them."""

import re
import textwrap
from collections.abc import Callable, Iterator, Mapping

from multimind.text import storable

_FRONT_MATTER = re.compile(r"\A\s*---\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_BOLD_LABEL = re.compile(r"(?:[-*+] +)?\*\*(?P<label>(?:\\.|[^\\]){1,120}?)(?:[:：]\*\*|\*\* ?[:：]) *(?P<value>.*)")
_PLAIN_LABEL = re.compile(r"(?P<bullet>[-*+] +)?(?P<label>[^\s:：*#\[`_>][^:：*]{0,29})(?:：|:(?= |$)) *(?P<value>.*)")
_PLACEHOLDER = re.compile(
    r"[_*]+[(（][^\n]*[)）][_*]+"
    r"|[(（<\[]\s*(?:your |pick |optional|tbd|unknown|to be |not set|待[定填补]|可选|未[定填知设])[^\n]*[)）>\]]"
    r"|tbd|待定|待填写",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"^<!--(?:(?!<!--).)*?-->[ \t]*$", re.DOTALL | re.MULTILINE)
_ITALICS = re.compile(r"_[^_]+_|\*[^*]+\*")
_RULE = re.compile(r"-{3,}|\*{3,}|_{3,}")


def split_front_matter(text: str) -> tuple[str, str]:
    found = _FRONT_MATTER.match(text)
    return (found[1], text[found.end() :]) if found else ("", text)


def is_placeholder(text: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(text.strip()))


def item(label: str, value: str, colon: str = ":") -> str:
    """One bullet, which `items` reads back exactly. A backslash protects a value that looks like a placeholder."""
    lines = ("\\" + line if is_placeholder(line.lstrip("\\")) else line for line in value.split("\n"))
    escaped = re.sub(r"[\\*]", r"\\\g<0>", label)
    return f"- **{escaped}{colon}** " + "\n  ".join(lines) if value else f"- **{escaped}{colon}**"


def items(text: str) -> Iterator[tuple[str, str]]:
    """Each labelled value with its indented continuation, and each other line under an empty label."""
    lines, at = text.split("\n"), 0
    while at < len(lines):
        line, at = lines[at], at + 1
        found = _BOLD_LABEL.fullmatch(line) or _plain_label(line)
        if not found:
            yield "", line
            continue
        start, at = at, _end_of_item(lines, at)
        if found["value"]:
            parts = [found["value"], *(re.sub(r"^(?:\t| {1,2})", "", line) for line in lines[start:at])]
        else:
            parts = textwrap.dedent("\n".join(lines[start:at])).split("\n")
        kept = (part[1:] if is_placeholder(part.lstrip("\\")) else part for part in parts if not is_placeholder(part))
        yield re.sub(r"\\([\\*])", r"\1", found["label"]).strip(), "\n".join(kept).strip()


def _end_of_item(lines: list[str], start: int) -> int:
    """Where an item's continuation ends.

    An empty line belongs to the item if an indented one follows, since editors trim the spaces off it.
    """
    end = start
    for at in range(start, len(lines)):
        if lines[at].startswith((" ", "\t")):
            end = at + 1
        elif lines[at]:
            break
    return end


def contents(text: str) -> Iterator[tuple[str, str]]:
    """`items` of a whole file, without its front matter, comments, rules, placeholders, or tagline in italics."""
    body, begun = _COMMENT.sub("", split_front_matter(storable(text).removeprefix("\ufeff"))[1]), False
    for label, value in items(body):
        line = value.strip()
        if label or not (is_placeholder(line) or _RULE.fullmatch(line) or (not begun and _ITALICS.fullmatch(line))):
            begun = begun or bool(label) or line[:2] not in ("", "# ")
            yield label, value


def _plain_label(line: str) -> re.Match[str] | None:
    """Matches a label that is not in bold.

    Without a bullet, only a word or two before the colon make a label; more is a sentence.
    """
    found = _PLAIN_LABEL.fullmatch(line)
    return found if found and (found["bullet"] or (len(found["label"]) <= 12 and found["value"])) else None


def labelled_values(text: str) -> dict[str, str]:
    """The first value under each label, by the label in lower case. Placeholders count as empty."""
    values: dict[str, str] = {}
    for label, value in contents(text):
        if label and value:
            values.setdefault(label.casefold(), value)
    return values


def left_out(text: str, kept: Mapping[str, str], *, name_of: Callable[[str], str] = str) -> list[str]:
    """The lines of a file that none of the values read from it holds. `name_of` gives a label's or heading's name."""
    held = {_bare(line) for value in kept.values() for line in value.split("\n")}

    def is_held(line: str) -> bool:
        if not (found := _BOLD_LABEL.fullmatch(line) or _plain_label(line)):
            return line.startswith("#") and name_of(line.lstrip("# ")) in kept
        # A label in bold without a value is a blank to fill in.
        is_blank = found.re is _BOLD_LABEL or name_of(found["label"].strip()) in kept
        return _bare(found["value"]) in held if found["value"].strip() else is_blank

    lines = storable(text).removeprefix("\ufeff").split("\n")
    return [line for line in lines if _bare(line) and _bare(line) not in held and not is_held(line)]


def _bare(line: str) -> str:
    return line.strip().lstrip("-*+\\ ")
