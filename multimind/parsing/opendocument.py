"""OpenDocument texts and presentations. Spreadsheets are read with Excel's."""

import io
import zipfile
from collections.abc import Iterator
from typing import Any

from lxml import etree

from multimind.parsing import layout
from multimind.parsing.layout import PAGE_END

_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_CLASS = "{urn:oasis:names:tc:opendocument:xmlns:presentation:1.0}class"
_UNSHOWN = ("{*}tracked-changes", "{*}annotation", "{*}note-citation", "{*}binary-data", "{*}page-number")
_SPACES = {"s": " ", "tab": "\t", "line-break": "\n", "soft-page-break": PAGE_END}


def writer_text(data: bytes) -> str:
    """The text, with a page's end wherever the program last drew one or a style forces one.

    A file that was saved before its layout was finished counts other pages than it marks, and is read without any.
    """
    root, counted = _xml(data, "content.xml"), _xml(data, "meta.xml").xpath("//@*[local-name()='page-count']")
    forcing = root.xpath(
        "//*[local-name()='style'][*/@*[local-name()='break-before']='page' or @*[local-name()='master-page-name']!='']"
        "/@*[local-name()='name']"
    )
    body = root.find("{*}body/{*}text")
    for node in list(body.iter("{*}p", "{*}h"))[1:]:
        if node.get(f"{_TEXT}style-name") in forcing and node.find("{*}soft-page-break") is None:
            node.addprevious(etree.Element(f"{_TEXT}soft-page-break"))
    text = layout.blocks(_blocks(body))
    is_paged = body.get(f"{_TEXT}use-soft-page-breaks") == "true" and counted in ([], [str(text.count(PAGE_END) + 1)])
    return text + PAGE_END if is_paged else text.replace(PAGE_END, "\n")


def slide_texts(data: bytes) -> Iterator[str]:
    for slide in _xml(data, "content.xml").iterfind("{*}body/{*}presentation/{*}page"):
        yield layout.blocks(_blocks(slide))


def _xml(data: bytes, name: str) -> Any:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        root = etree.fromstring(archive.read(name) if name in archive.namelist() else b"<none/>", parser)
    etree.strip_elements(root, *_UNSHOWN, with_tail=False)
    return root


def _blocks(parent: Any) -> Iterator[str]:
    for node in parent:
        match etree.QName(node).localname:
            case "frame" if node.get(_CLASS) == "title":
                yield layout.heading(_text(node))
            case "h":
                text = _text(node)
                yield PAGE_END * text.count(PAGE_END) + layout.heading(text, int(node.get(f"{_TEXT}outline-level", 1)))
            case "p":
                yield ("- " if etree.QName(parent).localname == "list-item" else "") + _text(node)
            case "table":
                yield layout.table_over_pages(list(_rows(node)))
            case "soft-page-break":
                yield PAGE_END
            case _:
                yield from _blocks(node)


def _rows(table: Any) -> Iterator[list[str]]:
    for row in table.xpath("*[local-name()='table-row'] | *[local-name()!='table-row']/*[local-name()='table-row']"):
        cells, before = [_text(cell) for cell in row], row.getprevious()
        starts_page = before is not None and etree.QName(before).localname == "soft-page-break"
        yield [*cells, PAGE_END] if starts_page else cells


def _text(node: Any) -> str:
    return (node.text or "") + "".join(_piece(child) + (child.tail or "") for child in node)


def _piece(node: Any) -> str:
    name = etree.QName(node).localname
    if name == "note":
        return f" [{_text(node).strip()}]"
    return _SPACES.get(name) or _text(node) + ("\n" if name in ("p", "h") else "")
