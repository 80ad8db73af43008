"""What an OpenDocument file's styles add to its text: looks, what is hidden, and the numbers of clauses."""

import re
from typing import Any

from multimind.parsing import marks
from multimind.parsing.package import attributes, name_of

_FAMILIES = {"p": "paragraph", "h": "paragraph", "span": "text", "table": "table", "page": "drawing-page"}
_CLEAR = ("#ffffff", "transparent")


class OpenDocumentStyles:
    def __init__(self, root: Any) -> None:
        self.properties: dict[tuple[str, str | None], dict[str, str]] = {}
        self.fonts: dict[str, str] = {}
        self.list_styles: dict[str | None, dict[int, Any]] = {}
        self.counts: dict[Any, dict[int, int]] = {}  # of each outermost list
        self.latest: dict[str | None, dict[int, int]] = {}  # those of a list by its id, and of a style's last list
        self.margins = root.findall(".//{*}master-page/{*}header") + root.findall(".//{*}master-page/{*}footer")
        self.add(root)

    def add(self, root: Any) -> None:
        self.fonts |= {each["name"]: each.get("font-family", "") for each in map(attributes, root.iter("{*}font-face"))}
        for style in root.iter("{*}style"):
            own = attributes(style)
            found = {key: value for each in style for key, value in attributes(each).items()}
            self.properties[own.get("family", ""), own.get("name")] = own | found
        for style in root.iter("{*}list-style", "{*}outline-style"):
            name = attributes(style).get("name") if name_of(style) == "list-style" else None
            self.list_styles[name] = {int(attributes(level).get("level", 1)): level for level in style}

    def named(self, family: str, name: str | None) -> dict[str, str]:
        """A style's properties, with those that it inherits."""
        style = self.properties.get((family, name), {})
        if parent := style.pop("parent-style-name", None):
            style = self.properties[family, name] = self.named(family, parent) | style
        return style

    def of(self, node: Any) -> dict[str, str]:
        family = _FAMILIES.get(name_of(node))
        return self.named(family, attributes(node).get("style-name")) if family else {}

    def hide(self, node: Any) -> bool:
        given = self.of(node) | attributes(node)
        is_undisplayed = given.get("display") in ("none", "false", "printer")
        if given.get("color") == "#ffffff" and self._is_on_white(node):
            return True
        return is_undisplayed or given.get("visibility") == "hidden" or given.get("is-hidden") == "true"

    def _is_on_white(self, node: Any) -> bool:
        around = [node, *node.iterancestors()]
        is_plain = all(self.of(each).get("background-color", "transparent") in _CLEAR for each in around)
        is_boxed = {"table-cell", "frame", "custom-shape", "page", "master-page"} & set(map(name_of, around))
        return is_plain and not is_boxed and not any("fill-color" in self.of(each) for each in around)

    def look(self, style: dict[str, str]) -> marks.Look:
        position = style.get("text-position", "0").split()[0]
        rise = {"super": 1, "sub": -1}.get(position) or float(position.rstrip("%"))
        is_highlighted = style.get("family") == "text" and style.get("background-color", "#ffffff") not in _CLEAR
        return marks.Look(style.get("text-line-through-style", "none") != "none", rise, is_highlighted)

    def label(self, paragraph: Any) -> tuple[str, int]:
        """The number or bullet of the next paragraph, and its depth."""
        entry, lists = paragraph.getparent(), list(paragraph.iterancestors("{*}list"))
        if name_of(entry) == "list-item" and next(entry.iterchildren("{*}p", "{*}h", "{*}list")) is paragraph:
            names = [attributes(each).get("style-name") for each in lists]
            name = next(filter(None, [*names, self.of(paragraph).get("list-style-name")]), "")
            levels, depth, counts = self.list_styles.get(name, {}), len(lists), self._counts(lists[-1], name)
        elif name_of(paragraph) == "h" and not lists and self.of(paragraph).get("list-style-name") != "":
            entry, depth = paragraph, int(attributes(paragraph).get("outline-level", 1))
            levels, counts = self.list_styles.get(None, {}), self.counts.setdefault(None, {})
        else:
            return "", 0
        shapes = {at: attributes(levels.get(at)) for at in range(1, depth + 1)}
        for at in [at for at in counts if at > depth]:
            del counts[at]
        following = counts[depth] + 1 if depth in counts else shapes[depth].get("start-value", 1)
        counts[depth] = int(attributes(entry).get("start-value", following))
        for at, shape in shapes.items():
            counts.setdefault(at, int(shape.get("start-value", 1)))
        if "num-format" not in shapes[depth]:
            return "-" if lists else "", depth - 1
        return _number(shapes, counts, depth), depth - 1

    def _counts(self, outermost: Any, style: str) -> dict[int, int]:
        if outermost not in self.counts:
            given = attributes(outermost)
            continued = given.get("continue-list") or (style if given.get("continue-numbering") == "true" else "")
            counts = self.latest.get(continued, {}) if continued else {}
            self.counts[outermost] = self.latest[style] = self.latest[given.get("id")] = counts
        return self.counts[outermost]


def _number(shapes: dict[int, dict[str, str]], counts: dict[int, int], depth: int) -> str:
    def numeral(at: int) -> str:
        first = shapes.get(at, {}).get("num-format", "1").partition(",")[0]
        return first and marks.numeral(counts.get(at, 1), first)

    shape = shapes[depth]
    if pattern := shape.get("num-list-format"):
        return re.sub(r"%(\d+)%", lambda place: numeral(int(place[1])), pattern)
    shown = range(max(depth - int(shape.get("display-levels", 1)), 0) + 1, depth + 1)
    return shape.get("num-prefix", "") + ".".join(filter(None, map(numeral, shown))) + shape.get("num-suffix", "")
