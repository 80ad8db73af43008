"""Word files. Their XML is walked, since python-docx's paragraphs leave out tracked insertions and form fields."""

import io
import re
from collections.abc import Iterator
from typing import Any

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.part import PartFactory
from docx.oxml import parse_xml
from docx.oxml.ns import qn
from docx.package import Package
from docx.parts.document import DocumentPart
from lxml import etree

from multimind.parsing import layout
from multimind.parsing.layout import PAGE_END
from multimind.text import count_tokens

FULL_PAGE = 2000  # tokens

_SPACES = {qn("w:tab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_UNSHOWN = (qn("w:del"), qn("w:moveFrom"), qn("w:tabs"), "{*}Fallback")
_NOTES = {"footnote": RELATIONSHIP_TYPE.FOOTNOTES, "endnote": RELATIONSHIP_TYPE.ENDNOTES}

# Templates, and files with macros, hold the same kind of text.
for _media_type in (
    "application/vnd.ms-word.document.macroEnabled.main+xml",
    "application/vnd.ms-word.template.macroEnabledTemplate.main+xml",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.template.main+xml",
):
    PartFactory.part_type_for[_media_type] = DocumentPart


def word_text(data: bytes) -> str:
    """The text, with a page's end wherever Word last drew one.

    Other programs record only the breaks that were typed. Those count unless a page would be impossibly long.
    """
    reader = _Reader(Package.open(io.BytesIO(data)).main_document_part)
    text = layout.blocks([*reader.margins(), *reader.blocks(reader.body)])
    if reader.was_drawn or (PAGE_END in text and max(map(count_tokens, text.split(PAGE_END))) <= FULL_PAGE):
        return text + PAGE_END
    return text.replace(PAGE_END, "\n")


class _Reader:
    def __init__(self, part: DocumentPart) -> None:
        self.part, self.body = part, part.element.body
        etree.strip_elements(self.body, *_UNSHOWN)
        self.was_drawn = self.body.find(f".//{qn('w:lastRenderedPageBreak')}") is not None
        self.levels = {
            style.style_id: int(found[1] or 1)
            for style in part.styles
            if (found := re.fullmatch(r"(?i)heading (\d)|title", style.name or ""))
        }
        self.notes = {
            (qn(f"w:{kind}Reference"), note.get(qn("w:id"))): "".join(
                t.text or "" for t in note.iter(qn("w:t"))
            ).strip()
            for kind, relationship in _NOTES.items()
            for root in self._related(relationship)
            for note in root
        }

    def margins(self) -> list[str]:
        """What the headers and footers say, once."""
        roots = [*self._related(RELATIONSHIP_TYPE.HEADER), *self._related(RELATIONSHIP_TYPE.FOOTER)]
        lines = ("".join(t.text or "" for t in p.iter(qn("w:t"))) for root in roots for p in root.iter(qn("w:p")))
        return [line for line in dict.fromkeys(lines) if not line.strip().isdigit()]

    def blocks(self, parent: Any) -> Iterator[str]:
        for child in parent:
            if child.tag == qn("w:p"):
                yield self._paragraph(child)
            elif child.tag == qn("w:tbl"):
                yield self._table(child)
            else:
                yield from self.blocks(child)

    def _related(self, relationship: str) -> list[Any]:
        return [parse_xml(each.target_part.blob) for each in self.part.rels.values() if each.reltype == relationship]

    def _paragraph(self, paragraph: Any) -> str:
        text = self._text(paragraph)
        if level := self.levels.get(paragraph.style):
            return PAGE_END * text.count(PAGE_END) + layout.heading(text, level)
        return f"- {text}" if text.strip() and paragraph.xpath("w:pPr/w:numPr") else layout.literal(text)

    def _table(self, table: Any) -> str:
        rows: list[list[str]] = []
        for row in table.xpath("w:tr | w:sdt/w:sdtContent/w:tr"):
            cells: list[str] = []
            for cell in row.xpath("w:tc | w:sdt/w:sdtContent/w:tc"):
                above = rows[-1][len(cells) : len(cells) + 1] if rows and cell.vMerge == "continue" else []
                cells += [above[0].replace(PAGE_END, "") if above else self._text(cell), *[""] * (cell.grid_span - 1)]
            rows.append(cells)
        return layout.table_over_pages(rows)

    def _text(self, parent: Any) -> str:
        return "".join(map(self._piece, parent.iterdescendants()))

    def _piece(self, node: Any) -> str:
        if node.tag in (qn("w:t"), qn("m:t")):
            return node.text or ""
        if node.tag == qn("w:lastRenderedPageBreak"):
            return PAGE_END
        is_typed_break = node.tag == qn("w:br") and node.get(qn("w:type")) == "page"
        if is_typed_break or (node.tag == qn("w:pageBreakBefore") and node.get(qn("w:val")) not in ("0", "false")):
            return "" if self.was_drawn else PAGE_END
        if note := self.notes.get((node.tag, node.get(qn("w:id")))):
            return f" [{note}]"
        return "\n" if node.tag == qn("w:p") else _SPACES.get(node.tag, "")
