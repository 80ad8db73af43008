"""Saved mail: one message, a mailbox of them, or a web page that was saved in the same form."""

import re
from collections.abc import Iterator
from email import message_from_bytes, policy
from typing import Any

from multimind.parsing import layout
from multimind.parsing.contents import contents_of
from multimind.parsing.layout import PAGE_END, Unread
from multimind.parsing.markup import html_text

_SHOWN_HEADERS = ("From", "To", "Cc", "Date")


def mail_text(data: bytes) -> str:
    """Each message as a mail program shows it, and then its files."""
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    messages = re.split(rb"(?m)^From \S+ .*\d{4}.*\n(?=[\w-]+:)", data) if data.startswith(b"From ") else [data]
    parsed = (message_from_bytes(each, policy=policy.default) for each in messages if each)
    return layout.blocks(block for message in parsed for block in _message(message))


def _message(message: Any) -> Iterator[str]:
    yield layout.heading(str(message["Subject"] or ""))
    yield "\n".join(f"{name}: {message[name]}" for name in _SHOWN_HEADERS if message[name])
    yield from _parts(message)


def _parts(part: Any) -> Iterator[str]:
    kind, name = part.get_content_type(), part.get_filename() or ""
    if kind == "message/rfc822":
        yield from _message(part.get_content())
    elif part.is_multipart():
        inner = part.get_payload()
        if kind == "multipart/alternative":
            inner = [part.get_body() or inner[-1]]
        for each in inner[:1] if kind in ("multipart/related", "multipart/signed") else inner:
            yield from _parts(each)
    elif kind in ("text/plain", "text/html") and not name:
        yield html_text(part.get_content()) if kind == "text/html" else layout.literal(part.get_content())
    else:
        yield layout.heading(f"Attached: {name}", 2)
        try:
            yield contents_of(part.get_payload(decode=True), name).text.replace(PAGE_END, "\n\n") or Unread.PICTURE
        except Exception:  # a damaged file fails in any way at all, and the message is still worth reading
            yield Unread.FILE
