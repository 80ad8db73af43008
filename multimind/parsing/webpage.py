"""The text of a web page, without its menus and notices."""

from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from multimind.text import excerpt, storable

MAX_CHARACTERS = 100_000


@dataclass(frozen=True)
class WebPage:
    title: str
    text: str


def page_of(data: bytes, media_type: str, charset: str | None) -> WebPage:
    """A parser for HTML, PDF and plain text."""
    if data.startswith(b"%PDF-"):  # many servers call every download a byte stream
        media_type = "application/pdf"
    if media_type in ("text/html", "application/xhtml+xml", ""):
        title, text = _article(data, charset)
    elif media_type.startswith("text/") or media_type.endswith(("/pdf", "json", "xml")):
        from multimind.parsing.contents import contents_of

        title, text = "", contents_of(data).text
    else:
        raise ValidationError(_("Only web pages, PDFs and plain text can be read."))
    if not text.strip():
        raise ValidationError(_("The page has no text to read. It may need JavaScript or a sign-in."))
    return WebPage(excerpt(storable(title), [], 150), storable(text[:MAX_CHARACTERS]))


def _article(data: bytes, charset: str | None) -> tuple[str, str]:
    import trafilatura
    from w3lib.encoding import html_to_unicode

    # As in a browser, the label ISO-8859-1 means Windows-1252, and GB2312 means GB18030.
    _codec, html = html_to_unicode(charset and f"text/html; charset={charset}", data)
    if (tree := trafilatura.load_html(html)) is None:
        return "", ""
    title = tree.findtext(".//title") or ""
    return title, trafilatura.extract(tree, output_format="markdown", include_comments=False) or ""
