"""What a Word file's styles and lists add to its text: looks that are inherited, and the numbers of clauses."""

import re
from collections.abc import Iterator
from typing import Any

from multimind.parsing import marks
from multimind.parsing.package import attributes, is_on, setting

_SERIES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I", "decimalZero": "01"}
_SERIES |= {"decimalEnclosedCircle": "①", "decimalEnclosedCircleChinese": "①", "ideographTraditional": "甲"}
_CHINESE = ("chinese", "taiwanese", "japanese", "ideograph")


class WordStyles:
    def __init__(self, root: Any) -> None:
        self.by_id = {attributes(style).get("styleId"): style for style in root.iter("{*}style")}

    def chain(self, id: str | None) -> Iterator[Any]:
        """A style, and those that it is based on."""
        seen = set()
        while id and id in self.by_id and id not in seen:
            seen.add(id)
            yield self.by_id[id]
            id = setting(self.by_id[id], "basedOn")

    def of_paragraph(self, paragraph: Any) -> list[Any]:
        """The elements that may hold a paragraph's properties, nearest first."""
        return [paragraph, *self.chain(setting(paragraph, "pPr/pStyle"))]


def inherited(holders: list[Any], path: str) -> str | None:
    return next((value for each in holders if (value := setting(each, path)) is not None), None)


def heading_level(holders: list[Any]) -> int:
    """From 1, or 0 for a paragraph that is no heading."""
    for holder in holders:
        if found := re.fullmatch(r"(?i)heading (\d)|title", setting(holder, "name") or ""):
            return int(found[1] or 1)
        if (level := setting(holder, "pPr/outlineLvl")) is not None:
            return (int(level) + 1) % 10
    return 0


class Numbering:
    """Counts the paragraphs of each list as they come, as Word does when it draws them."""

    def __init__(self, root: Any, styles: WordStyles) -> None:
        self.styles = styles
        self.lists = {attributes(each)["numId"]: each for each in root.iterfind("{*}num")}
        self.shapes = {attributes(each)["abstractNumId"]: each for each in root.iterfind("{*}abstractNum")}
        self.counts: dict[Any, dict[int, int]] = {}
        self.begun: set[tuple[str, int]] = set()

    def label(self, holders: list[Any]) -> tuple[str, int]:
        """The number or bullet of the next paragraph, and its depth."""
        id = inherited(holders, "pPr/numPr/numId") or ""
        if (shape := self._shape(id)) is None:
            return "", 0
        levels = {
            int(attributes(each)["ilvl"]): each for each in [*shape.iter("{*}lvl"), *self.lists[id].iter("{*}lvl")]
        }
        by_style = {setting(level, "pStyle"): at for at, level in levels.items()}
        style = setting(holders[0], "pPr/pStyle") or ""
        depth = int(inherited(holders, "pPr/numPr/ilvl") or by_style.get(style, 0))
        if depth not in levels:
            return "", 0
        pattern = setting(levels[depth], "lvlText") or ""
        counts = self._count(id, shape, levels, depth)
        if setting(levels[depth], "numFmt") == "bullet":
            sign = marks.in_font(pattern, attributes(levels[depth].find("{*}rPr/{*}rFonts")).get("ascii", ""))
            return sign if sign and sign in "☐□☑☒✓✔✗" else "-", depth

        def number(place: re.Match[str]) -> str:
            at = int(place[1]) - 1
            kind = "" if is_on(setting(levels[depth], "isLgl")) else setting(levels.get(at), "numFmt") or ""
            first = _SERIES.get(kind) or ("一" if kind.startswith(_CHINESE) else "1")
            return "" if kind == "none" else marks.numeral(counts.get(at, 1), first)

        return re.sub(r"%(\d)", number, pattern), depth

    def _shape(self, id: str) -> Any:
        shape = self.shapes.get(setting(self.lists.get(id), "abstractNumId") or "")
        if link := setting(shape, "numStyleLink"):
            id = inherited(list(self.styles.chain(link)), "pPr/numPr/numId") or ""
            return self.shapes.get(setting(self.lists.get(id), "abstractNumId") or "")
        return shape

    def _count(self, id: str, shape: Any, levels: dict[int, Any], depth: int) -> dict[int, int]:
        """Lists of one shape go on with each other's numbers, unless one says where it starts."""
        counts = self.counts.setdefault(shape, {})
        overrides = {int(attributes(each)["ilvl"]): each for each in self.lists[id].iterfind("{*}lvlOverride")}
        for at in range(depth + 1):
            restart = setting(overrides.get(at), "startOverride")
            if at not in counts or (restart and (id, at) not in self.begun):
                counts[at] = int(restart or setting(levels.get(at), "start") or 0)
            elif at == depth:
                counts[at] += 1
            self.begun.add((id, at))
        for at in [at for at in counts if at > depth and depth < int(setting(levels.get(at), "lvlRestart") or at)]:
            del counts[at]
        return counts
