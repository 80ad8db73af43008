"""A reply as words to be read aloud."""

import html
import re
import textwrap

import nh3
from django.utils.safestring import SafeString

PART_CHARACTERS = 250  # reading starts once the first part is made, and some browsers' voices stop in a longer one

_SENTENCE_END = re.compile(r"(?<=[.!?])(?=\s)|(?<=[。！？；])|(?=\n)")
_CODE_BAR = re.compile(r'<div class="code-bar">.*?</div>', re.DOTALL)


def spoken_parts(rendered: SafeString) -> list[str]:
    """The words of a rendered reply, less its blocks of code, in stretches that end with a sentence where they can."""
    text = html.unescape(nh3.clean(_CODE_BAR.sub("", rendered), tags=set(), clean_content_tags={"pre"}))
    parts = [""]
    for sentence in _SENTENCE_END.split(text):
        pieces = textwrap.wrap(sentence, PART_CHARACTERS) if len(sentence) > PART_CHARACTERS else [sentence]
        for piece in pieces:
            if len(pieces) > 1 or len(parts[-1]) + len(piece) > PART_CHARACTERS:
                parts.append("")
            parts[-1] += piece
    return [part.strip() for part in parts if any(map(str.isalnum, part))]
