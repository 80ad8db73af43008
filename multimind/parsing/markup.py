"""Web pages, and EPUB books, which are made of them."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from lxml import etree, html
from lxml.html.defs import block_tags

from multimind.parsing import layout
from multimind.text.decoding import decode_text

MAX_COLUMN_SPAN = 50

_UNSHOWN = ("head", "script", "style", "template", "svg", "rt", "rp")
_BLOCKS = block_tags | {"article", "aside", "details", "figcaption", "figure", "footer", "header", "main", "section"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}


def html_text(source: str) -> str:
    """What a browser would show of a page."""
    root = etree.fromstring(source.encode(), html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True))
    return "" if root is None else _shown(root)


def chapter_texts(data: bytes) -> Iterator[str]:
    """The text of each of a book's files that has any, in reading order."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:

        def xml(path: str) -> Any:
            return etree.fromstring(archive.read(path), etree.XMLParser(recover=True, resolve_entities=False))

        index = xml("META-INF/container.xml").find(".//{*}rootfile").get("full-path")
        package = xml(index)
        files = {item.get("id"): unquote(item.get("href", "")) for item in package.iterfind(".//{*}item")}
        sealed = set()
        if "META-INF/encryption.xml" in archive.namelist():
            sealed = {unquote(each.get("URI")) for each in xml("META-INF/encryption.xml").iter("{*}CipherReference")}
        for entry in package.iterfind(".//{*}itemref"):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(index), files[entry.get("idref")]))
            if path in sealed:
                raise ValidationError(_("This book is locked by its seller's copy protection."))
            if text := html_text(decode_text(archive.read(path))):
                yield text


def _shown(root: Any) -> str:
    etree.strip_elements(root, *_UNSHOWN, with_tail=False)
    return layout.blocks(block.strip(" ") for block in re.split(r" *\n\n\s*", _text(root)))


def _text(node: Any) -> str:
    if node.tag == "br":
        return "\n"
    if node.tag == "pre":
        return f"\n\n```\n{node.text_content().strip()}\n```\n\n"
    if node.tag == "table" and node.find(".//table") is None:  # one that holds another only lays the page out
        return f"\n\n{node.findtext('caption') or ''}\n\n{layout.table(map(_cells, node.iter('tr')))}\n\n"
    inside = _inside(node)
    if node.tag in _HEADINGS:
        inside = layout.heading(inside, _HEADINGS[node.tag])
    elif node.tag == "li":
        inside = inside.strip() and f"- {inside.strip()}"
    return f"\n\n{inside}\n\n" if node.tag in _BLOCKS else inside


def _inside(node: Any) -> str:
    return _spaced(node.text) + "".join(_text(child) + _spaced(child.tail) for child in node)


def _cells(row: Any) -> list[str]:
    cells = []
    for cell in row.iter("td", "th"):
        span = cell.get("colspan", "")
        cells += [_inside(cell), *[""] * (min(int(span), MAX_COLUMN_SPAN) - 1 if span.isdecimal() else 0)]
    return cells


def _spaced(text: str | None) -> str:
    return re.sub(r"\s+", " ", text or "")
