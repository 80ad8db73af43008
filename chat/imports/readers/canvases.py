"""Documents that an assistant wrote beside a chat, as the text of its message: canvases and artifacts."""

import re

from chat.imports.readers.values import paragraphs


def document(title: str, content: str, language: str | None = None) -> str:
    """A whole document under its title. With a `language`, even an empty one, it is code."""
    if content and language is not None:
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", content)), default=0))
        content = f"{fence}{''.join(language.split())}\n{content}\n{fence}"
    return content and paragraphs([title and f"**{title}**", content])


def passage(title: str, content: str, language: str | None = None) -> str:
    """The new words of an edit to one part of a document."""
    return document(title, content and f"… {content} …", language)
