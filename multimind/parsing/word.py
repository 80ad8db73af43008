"""Word files. Their XML is walked, since the converters show hidden text, and drop ticks, raised digits and pages."""

import re
from collections.abc import Iterator
from typing import Any

from multimind.parsing import layout, marks, tables
from multimind.parsing.drawings import equation, graphic_text
from multimind.parsing.layout import PAGE_END, Unread
from multimind.parsing.marks import Look
from multimind.parsing.package import Package, attributes, is_on, name_of, setting
from multimind.parsing.word_styles import Numbering, WordStyles, heading_level, inherited

SURE_LINES = 25  # fit on any page
LINE_BYTES = 80

_SPACES = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_RISES = {"superscript": 1, "subscript": -1}
_NOTES = {"footnote": "Footnote", "endnote": "Endnote", "comment": "Comment"}
_UNSHOWN = ("pPr", "rPr", "sdtPr", "del", "moveFrom", "rt")


def word_text(data: bytes) -> str:
    """The text with its changes accepted, and with a page's end wherever Word last drew one, if that is known."""
    package = Package(data)
    reader = _WordReader(package)
    text = layout.blocks(reader.blocks(reader.root.find("{*}body")))
    counted = int(package.xml("docProps/app.xml").findtext("{*}Pages") or 0)
    is_paged = _pages_are_true(text.split(PAGE_END), counted, reader.root)
    text = layout.blocks([*reader.margins(), text])
    return text + PAGE_END if is_paged else text.replace(PAGE_END, "\n")


def _pages_are_true(pages: list[str], counted: int, root: Any) -> bool:
    """Word marks most of the breaks that it draws, and counts its pages. Other programs mark only the typed ones."""
    if root.find(".//{*}lastRenderedPageBreak") is not None:
        return counted in (0, 1, len(pages))
    lines = max(sum(1 + len(line.encode()) // LINE_BYTES for line in page.splitlines() if line) for page in pages)
    are_short = lines <= SURE_LINES and root.find(".//{*}drawing") is None
    return len(pages) > 1 and (counted == len(pages) or (counted < 2 and are_short))


class _WordReader:
    def __init__(self, package: Package) -> None:
        self.package, self.part = package, package.main
        self.root = package.xml(self.part)
        self.styles = WordStyles(self._linked("styles"))
        self.numbering = Numbering(self._linked("numbering"), self.styles)
        self.notes = {(kind, attributes(note).get("id")): note for kind in _NOTES for note in self._linked(f"{kind}s")}
        self.is_on_white = not self.root.xpath("//*[local-name()='background' or @behindDoc='1']")
        self.at_page_top = True
        self.fields: list[bool] = []  # for each field that is open, whether its result has begun

    def margins(self) -> list[str]:
        """What the headers and footers say, once, less their page numbers."""
        paths, lines = self.package.links(self.part), []
        has_even = is_on(setting(self._linked("settings"), "evenAndOddHeaders"))
        for link in self.root.iter("{*}headerReference", "{*}footerReference"):
            kind, id = attributes(link).get("type"), attributes(link)["id"]
            if {"first": is_on(setting(link.getparent(), "titlePg")), "even": has_even}.get(kind or "", True):
                root = self.package.xml(paths.get(id, ""))
                lines += [*self.blocks(root), *(each.get("string", "") for each in root.iter("{*}textpath"))]
        lines = [line.replace(Unread.PICTURE, "").replace(PAGE_END, "").strip() for line in lines]
        return [line for line in dict.fromkeys(lines) if not re.fullmatch(r"(?i)(page|of|[\d\s/第共页-])*", line)]

    def blocks(self, parent: Any) -> Iterator[str]:
        for child in parent:
            match name_of(child):
                case "p":
                    yield self._paragraph(child)
                case "tbl":
                    yield self._table(child)
                case "altChunk":
                    yield Unread.OBJECT
                case name if name not in _UNSHOWN:
                    yield from self.blocks(child)

    def _linked(self, kind: str) -> Any:
        return self.package.xml(self.package.linked(self.part, kind))

    def _paragraph(self, paragraph: Any) -> str:
        holders = self.styles.of_paragraph(paragraph)
        before = self._page_end() if is_on(inherited(holders, "pPr/pageBreakBefore")) else ""
        text = marks.joined(self._runs(paragraph, holders))
        self.fields = [True] * len(self.fields)  # so that one which is never closed hides no more
        if paragraph.find("{*}pPr/{*}sectPr") is not None and self._next_section_starts_page(paragraph):
            text += self._page_end()
        is_gone = any(is_on(setting(paragraph, f"pPr/rPr/{each}")) for each in ("del", "moveFrom", "vanish"))
        is_gone = is_gone or is_on(inherited(holders[1:], "rPr/vanish"))
        label, depth = ("", 0) if is_gone and not text.strip() else self.numbering.label(holders)
        if not text.strip():
            return before + text
        if level := heading_level(holders):
            return before + layout.heading(layout.item(label, text), level)
        return before + layout.item(label, layout.literal(text), depth)

    def _next_section_starts_page(self, paragraph: Any) -> bool:
        following = paragraph.xpath("following::*[local-name()='sectPr'][1]")
        return bool(following) and setting(following[0], "type") not in ("continuous", "nextColumn")

    def _page_end(self, *, is_typed: bool = False) -> str:
        """Word may mark one break twice: where it was asked for, and where it was drawn."""
        was_at_top, self.at_page_top = self.at_page_top, True
        return PAGE_END if is_typed or not was_at_top else ""

    def _table(self, table: Any) -> str:
        rows: list[list[str | None]] = []
        for row in _within(table, "tr"):
            if is_on(setting(row, "trPr/del")):
                continue
            cells: list[str | None] = [""] * min(int(setting(row, "trPr/gridBefore") or 0), tables.MAX_SPAN)
            for cell in _within(row, "tc"):
                text: str | None = "\n".join(self.blocks(cell))
                if setting(cell, "tcPr/vMerge") in ("1", "continue") and rows and len(rows[-1]) > len(cells):
                    text = tables.again(rows[-1][len(cells)])
                elif setting(cell, "tcPr/hMerge") in ("1", "continue"):
                    text = None
                cells += [text, *[None] * (min(int(setting(cell, "tcPr/gridSpan") or 1), tables.MAX_SPAN) - 1)]
            rows.append(cells)
        if table.find(".//{*}tbl") is not None:  # one that holds another only lays the page out
            return layout.blocks(cell for row in rows for cell in row if cell)
        return tables.table(rows)

    def _runs(self, parent: Any, holders: list[Any]) -> Iterator[tuple[str, Look]]:
        for child in parent:
            match name_of(child):
                case "r":
                    yield self._run(child, holders)
                case "oMath":
                    yield equation(child), Look()
                case "sdt" if is_on(setting(child, "sdtPr/showingPlcHdr")):
                    yield "[not filled in]", Look()
                case name if name not in _UNSHOWN:
                    yield from self._runs(child, holders)

    def _run(self, run: Any, of_paragraph: list[Any]) -> tuple[str, Look]:
        holders = [run, *self.styles.chain(setting(run, "rPr/rStyle")), *of_paragraph[1:]]
        own = {name_of(each): attributes(each) for holder in holders[::-1] for each in holder.iterfind("{*}rPr/*")}
        value = {name: each.get("val", "1") for name, each in own.items()}
        font = own.get("rFonts", {}).get("ascii", "")
        text = "".join(self._piece(child, font, of_paragraph) for child in run)
        if is_on(value.get("vanish")) or (value.get("color", "").upper() == "FFFFFF" and self._is_bare(run, holders)):
            return PAGE_END * text.count(PAGE_END), Look()
        if any(name_of(child).endswith("Reference") for child in run):
            return text, Look()
        is_struck = is_on(value.get("strike")) or is_on(value.get("dstrike"))
        return text, Look(is_struck, _RISES.get(value.get("vertAlign", ""), 0), is_on(value.get("highlight")))

    def _is_bare(self, run: Any, holders: list[Any]) -> bool:
        """Whether a run surely stands on white paper, where white letters cannot be seen."""
        around = list(run.iterancestors("{*}p", "{*}tc", "{*}txbxContent", "{*}hdr", "{*}ftr"))
        behind = [each for holder in [*holders, *around] for each in holder.iterfind("*/*")]
        return self.is_on_white and len(around) == 1 and not {"shd", "highlight"} & set(map(name_of, behind))

    def _piece(self, node: Any, font: str, holders: list[Any]) -> str:
        name, given = name_of(node), attributes(node)
        if name == "lastRenderedPageBreak" or (name == "br" and given.get("type") == "page"):
            return self._page_end(is_typed=name == "br")
        if name in ("t", "sym", "drawing", "pict"):
            self.at_page_top = False
        match name:
            case "t":
                return marks.in_font(node.text or "", font) if all(self.fields) else ""
            case "sym":
                return marks.in_font(chr(int(given["char"], 16)), given.get("font", ""))
            case "fldChar":
                return self._field(node, given["fldCharType"])
            case "ruby":
                return marks.joined(self._runs(node, holders))
            case "drawing" | "pict" | "object" | "AlternateContent":
                return self._drawing(node)
            case "footnoteReference" | "endnoteReference" | "commentReference":
                kind = name.removesuffix("Reference")
                return layout.aside(_NOTES[kind], " ".join(self.blocks(self.notes.pop((kind, given["id"]), []))))
        return _SPACES.get(name, "")

    def _field(self, node: Any, step: str) -> str:
        """Follows where fields begin and end. A form's box or list shows its state, which is in no text."""
        self.fields = [*self.fields, False] if step == "begin" else self.fields[:-1] + [True] * (step == "separate")
        if (box := node.find("{*}ffData/{*}checkBox")) is not None:
            return marks.box(is_on(setting(box, "checked") or setting(box, "default")))
        choices = [attributes(each)["val"] for each in node.iter("{*}listEntry")]
        chosen = int(setting(node, "ffData/ddList/result") or setting(node, "ffData/ddList/default") or 0)
        return "".join(choices[chosen : chosen + 1])

    def _drawing(self, node: Any) -> str:
        if is_on(attributes(node.find(".//{*}docPr")).get("hidden")):
            return ""
        if boxes := list(_within(node, "txbxContent")):
            return "\n" + layout.blocks(text for box in boxes for text in self.blocks(box)) + "\n"
        if name_of(node) == "object":
            return Unread.OBJECT
        if next(node.iter("{*}chart", "{*}relIds"), None) is not None:
            return f"\n\n{graphic_text(self.package, self.part, node)}\n\n"
        return "" if next(node.iter("{*}blip", "{*}imagedata"), None) is None else Unread.PICTURE


def _within(parent: Any, name: str) -> Iterator[Any]:
    """The outermost elements of this name, whatever they are wrapped in."""
    for child in parent:
        yield from [child] if name_of(child) == name else _within(child, name)
