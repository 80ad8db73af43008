"""Reading Markdown lists of labelled values, such as `- **Name:** Pip`, as people really type them."""

import re
import textwrap
from collections.abc import Iterator

_FRONT_MATTER = re.compile(r"\A\s*---\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_BOLD_LABEL = re.compile(r"(?:[-*+] +)?\*\*(?P<label>[^\n]{1,120}?)(?:[:：]\*\*|\*\* ?[:：]) *(?P<value>.*)")
_PLAIN_LABEL = re.compile(r"(?P<bullet>[-*+] +)?(?P<label>[^\s:：*#\[`_>][^:：*]{0,29})(?:：|:(?= |$)) *(?P<value>.*)")
_PLACEHOLDER = re.compile(
    r"[_*]+[(（][^\n]*[)）][_*]+"
    r"|[(（<\[]\s*(?:your |pick |optional|tbd|unknown|to be |not set|待|可选|未)[^\n]*[)）>\]]"
    r"|tbd|待定|待填写",
    re.IGNORECASE,
)


def split_front_matter(text: str) -> tuple[str, str]:
    found = _FRONT_MATTER.match(text)
    return (found[1], text[found.end() :]) if found else ("", text)


def is_placeholder(text: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(text.strip()))


def items(text: str) -> Iterator[tuple[str, str]]:
    """Each labelled value with its indented continuation, and each other line under an empty label."""
    lines, at = text.split("\n"), 0
    while at < len(lines):
        line, at = lines[at], at + 1
        found = _BOLD_LABEL.fullmatch(line) or _plain_label(line)
        if not found:
            yield "", line
            continue
        start = at
        while at < len(lines) and lines[at].startswith((" ", "\t")):
            at += 1
        parts = [found["value"], *textwrap.dedent("\n".join(lines[start:at])).split("\n")]
        yield found["label"].strip(), "\n".join(part for part in parts if not is_placeholder(part)).strip()


def _plain_label(line: str) -> re.Match[str] | None:
    """Without a bullet, only a word or two before the colon make a label; more is a sentence."""
    found = _PLAIN_LABEL.fullmatch(line)
    return found if found and (found["bullet"] or (len(found["label"]) <= 12 and found["value"])) else None


def labelled_values(text: str) -> dict[str, str]:
    """The first value under each label, by the label in lower case. Placeholders count as empty."""
    values: dict[str, str] = {}
    for label, value in items(split_front_matter(text.replace("\r\n", "\n"))[1]):
        if label and value:
            values.setdefault(label.casefold(), value)
    return values
