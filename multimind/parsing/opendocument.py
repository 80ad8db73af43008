"""OpenDocument texts, presentations and spreadsheets."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from multimind.parsing import layout, marks, tables
from multimind.parsing.layout import PAGE_END, Unread
from multimind.parsing.marks import Look
from multimind.parsing.markup import math_text
from multimind.parsing.opendocument_styles import OpenDocumentStyles
from multimind.parsing.package import Package, attributes, name_of, resolved

MAX_REPEATS = 10_000

_SPACES = {"s": " ", "tab": "\t", "line-break": "\n", "soft-page-break": PAGE_END}
_UNSHOWN = ("tracked-changes", "note-citation", "page-number", "ruby-text", "number", "forms", "desc", "script")
_BLOCKS = ("frame", "custom-shape", "g", "rect", "ellipse")


def writer_text(data: bytes) -> str:
    """The text, with a page's end wherever the program last drew one or a style forces one.

    A file that was saved before its layout was finished counts other pages than it marks, and is read without any.
    """
    reader = _OpenDocumentReader(Package(data))
    body = reader.body("text")
    text = layout.blocks(reader.blocks(body)).lstrip(PAGE_END)
    counted = attributes(reader.package.xml("meta.xml").find(".//{*}document-statistic")).get("page-count")
    is_paged = attributes(body).get("use-soft-page-breaks") == "true"
    margins = (line for each in reader.styles.margins for line in reader.blocks(each) if layout.has_words(line))
    text = layout.blocks([*dict.fromkeys(margins), text])
    is_paged = is_paged and counted in (None, str(text.count(PAGE_END) + 1))
    return text + PAGE_END if is_paged else text.replace(PAGE_END, "\n")


def slide_texts(data: bytes) -> Iterator[str]:
    reader = _OpenDocumentReader(Package(data))
    for slide in reader.body("presentation").iterfind("{*}page"):
        yield "" if reader.styles.hide(slide) else layout.blocks(reader.blocks(slide))


def sheet_texts(data: bytes) -> Iterator[str]:
    """Each sheet under its name. The rows are streamed, since there may be very many."""
    reader = _OpenDocumentReader(Package(data))
    sheet = _Table(reader)
    for node in reader.package.stream("content.xml", "automatic-styles", "table-column", "table-row", "table"):
        if name_of(node) == "automatic-styles":
            reader.styles.add(node)
        elif name_of(node) != "table":
            sheet.add(node)
            node.clear()
        else:
            drawn = [text for shapes in node.iterfind("{*}shapes") for text in reader.blocks(shapes)]
            text = "" if reader.styles.hide(node) else layout.blocks([tables.sheet(sheet.rows), *sheet.beside, *drawn])
            yield text and layout.blocks([layout.heading(attributes(node).get("name", "")), text])
            sheet = _Table(reader)


class _OpenDocumentReader:
    def __init__(self, package: Package) -> None:
        self.package, self.styles = package, OpenDocumentStyles(package.xml("styles.xml"))
        self.controls: dict[str | None, Any] = {}

    def body(self, kind: str) -> Any:
        root = self.package.xml("content.xml")
        self.styles.add(root)
        self.controls = {attributes(each).get("id"): each for each in root.iterfind(".//{*}form/*")}
        return root.find(f"{{*}}body/{{*}}{kind}")

    def blocks(self, nodes: Iterable[Any]) -> Iterator[str]:
        for node in nodes:
            name, given = name_of(node), attributes(node)
            if name in _UNSHOWN or name == "title" or self.styles.hide(node):
                continue
            if self.styles.of(node).get("break-before") == "page" or self.styles.of(node).get("master-page-name"):
                yield PAGE_END if node.find("{*}soft-page-break") is None else ""
            match name:
                case "p" | "h":
                    yield self._paragraph(node)
                case "table":
                    yield self._table(node)
                case "frame" if given.get("class") == "title":
                    yield layout.heading(" ".join(self.blocks(node)))
                case "frame":
                    yield from self.blocks(node[:1])  # the others stand in for the first
                case "notes" | "annotation":
                    kind = "Speaker's notes" if name == "notes" else "Comment"
                    yield layout.aside(kind, " ".join(self.blocks(node))).strip()
                case "image" | "object-ole":
                    yield Unread.PICTURE if name == "image" else Unread.OBJECT
                case "object":
                    yield self._object(self.package.xml(resolved("", f"{given.get('href')}/content.xml")))
                case "soft-page-break":
                    yield PAGE_END
                case _:
                    yield from self.blocks(node)

    def _paragraph(self, node: Any) -> str:
        label, depth = self.styles.label(node)
        if not (text := self.text(node)).strip():
            return text
        if name_of(node) == "h":
            return layout.heading(layout.item(label, text), int(attributes(node).get("outline-level", 1)))
        return layout.item(label, layout.literal(text), depth)

    def _table(self, node: Any) -> str:
        table = _Table(self)
        for part in node.iter("{*}table-column", "{*}table-row", "{*}soft-page-break"):
            if name_of(part) == "soft-page-break":
                table.starts_page |= name_of(part.getparent()).startswith("table")
            elif next(part.iterancestors("{*}table")) is node:
                table.add(part)
        return layout.blocks([tables.table(table.rows), *table.beside])

    def _object(self, root: Any) -> str:
        if name_of(root) == "math":
            return math_text(root)
        figures = root.find(".//{*}chart/{*}table")
        if figures is None:
            return Unread.OBJECT
        titles = "; ".join(text for title in root.iter("{*}title") for text in self.blocks(title))
        return layout.blocks([f"Chart: {titles}".strip(), self._table(figures)])

    def text(self, paragraph: Any, inherited: dict[str, str] | None = None) -> str:
        return marks.joined(self._runs(paragraph, inherited or {}))

    def _runs(self, node: Any, inherited: dict[str, str]) -> Iterator[tuple[str, Look]]:
        style = inherited | self.styles.of(node)
        look, font = self.styles.look(style), self.styles.fonts.get(style.get("font-name", ""), "")
        yield marks.in_font(re.sub(r"[\n\t ]+", " ", node.text or ""), font), look
        for child in node:
            name = name_of(child)
            if name in _UNSHOWN or self.styles.hide(child):
                pass
            elif (text := self._piece(child, name)) is not None:
                yield text, look if name == "s" else Look()
            else:
                yield from self._runs(child, style)
            yield marks.in_font(re.sub(r"[\n\t ]+", " ", child.tail or ""), font), look

    def _piece(self, node: Any, name: str) -> str | None:
        """The text of whatever stands in a paragraph and is no plain span."""
        if name in _BLOCKS:
            return f"\n\n{layout.blocks(self.blocks([node]))}\n\n"
        if name in ("note", "annotation"):
            return layout.aside("Footnote" if name == "note" else "Comment", " ".join(self.blocks(node)))
        if name == "control" and (control := self.controls.get(attributes(node).get("control"))) is not None:
            state = attributes(control)
            if name_of(control) in ("checkbox", "radio"):
                is_ticked = state.get("current-state") == "checked" or state.get("current-selected") == "true"
                return f"{marks.box(is_ticked)} {state.get('label', '')}"
            return state.get("current-value", "")
        if name in ("fieldmark", "fieldmark-start"):
            given = [(attributes(each).get("name"), attributes(each).get("value", "")) for each in node]
            if attributes(node).get("type", "").endswith("CHECKBOX"):
                return marks.box(("Checkbox_Checked", "true") in given)
            choices = [value for key, value in given if key == "Dropdown_ListEntry"]
            return "".join(choices[int(dict(given).get("Dropdown_Selected", 0)) :][:1])
        return _SPACES.get(name)


class _Table:
    """Gathers the rows and columns that are shown. The format writes a run of equal ones once, with a count."""

    def __init__(self, reader: _OpenDocumentReader) -> None:
        self.reader = reader
        self.columns: list[dict[str, str]] = []
        self.rows: list[tables.Row] = []
        self.beside: list[str] = []  # notes and drawings that hang on a sheet's cells
        self.spanned: dict[tuple[int, int], str | None] = {}
        self.count, self.starts_page = 0, False

    def add(self, node: Any) -> None:
        given = attributes(node)
        if name_of(node) == "table-column":
            self.columns += [given] * _repeats(given, "columns-repeated")
            return
        if _is_shown(given):
            row = self._row(node) + [PAGE_END] * self.starts_page
            self.rows += [row] * min(_repeats(given, "rows-repeated"), MAX_REPEATS if any(row) else 2)
        self.count, self.starts_page = self.count + _repeats(given, "rows-repeated"), False

    def _row(self, node: Any) -> list[str | None]:
        cells: dict[int, str | None] = {}
        at = 0
        for cell in node:
            given = attributes(cell)
            column = self.columns[at] if at < len(self.columns) else {}
            is_shown = name_of(cell) == "table-cell" and _is_shown(column)
            if text := is_shown and self._cell(cell, given, column):
                cells |= dict.fromkeys(range(at, at + _repeats(given, "columns-repeated")), text)
                for down in range(_repeats(given, "rows-spanned")):
                    across = range(at + 1, at + min(_repeats(given, "columns-spanned"), tables.MAX_SPAN))
                    self.spanned |= {(self.count + down, each): None for each in across}
                    self.spanned |= {(self.count + down, at): tables.again(text)} if down else {}
            at += _repeats(given, "columns-repeated")
        width = max(cells, default=-1) + 1
        while (self.count, width) in self.spanned:
            width += 1
        shown = (at for at in range(width) if at >= len(self.columns) or _is_shown(self.columns[at]))
        return [self.spanned.pop((self.count, at), cells.get(at, "")) for at in shown]

    def _cell(self, cell: Any, given: dict[str, str], column: dict[str, str]) -> str:
        self.beside += self.reader.blocks(each for each in cell if name_of(each) in _BLOCKS)
        if "value-type" not in given and "formula" not in given:
            return " ".join(self.reader.blocks(each for each in cell if name_of(each) not in _BLOCKS))
        style = self.reader.styles.named("table-cell", given.get("style-name") or column.get("default-cell-style-name"))
        text = " ".join(self.reader.text(each, style) for each in cell.iterfind("{*}p"))
        if given.get("value", "").startswith("-") and re.fullmatch(r"[\d\s.,%$£€¥￥]+", text):
            text = f"-{text}"  # a loss that is told only by its colour
        elif "date-value" in given and text:
            moment = given["date-value"].replace("T", " ")[: 19 if ":" in text else 10]
            text = marks.marked(moment, self.reader.styles.look(style))
        self.beside += [f"{text}: {each}" for each in self.reader.blocks(cell.iterfind("{*}annotation"))]
        return text or (Unread.FORMULA if "value-type" not in given and not len(cell) else "")


def _is_shown(given: dict[str, str]) -> bool:
    return given.get("visibility", "visible") == "visible"


def _repeats(given: dict[str, str], what: str) -> int:
    return min(int(given.get(f"number-{what}", 1)), MAX_REPEATS)
