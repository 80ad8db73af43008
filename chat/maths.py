"""Finding LaTeX in Markdown, and turning it into MathML, which browsers draw without a script."""

import re
from xml.etree.ElementTree import tostring

from django.utils.html import format_html
from latex2mathml.converter import convert_to_element
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

MAX_CHARACTERS = 4000
MAX_LINES = 80

TAGS = {
    *("math", "menclose", "mfrac", "mi", "mn", "mo", "mover", "mpadded", "mphantom", "mroot", "mrow", "mspace"),
    *("msqrt", "mstyle", "msub", "msubsup", "msup", "mtable", "mtd", "mtext", "mtr", "munder", "munderover"),
}
ATTRIBUTES = {
    *("accent", "columnalign", "display", "displaystyle", "fence", "form", "largeop", "linethickness", "lspace"),
    *("mathvariant", "maxsize", "minsize", "movablelimits", "notation", "rspace", "scriptlevel", "stretchy", "width"),
}

_CLOSERS = {"$$": "$$", "\\[": "\\]", "\\(": "\\)", "$": "$"}
_OPENER = re.compile("|".join(map(re.escape, _CLOSERS)))
_SIGNS = re.compile(r"[\\^_=]")
_PROSE = re.compile(r"[`\u3000-\u9fff\uff00-\uffef]|(?:^[\d,.]+|[A-Za-z]{2}) [A-Za-z]{2}|\*\*")
# A few nested definitions can expand to millions of symbols.
_DEFINITION = re.compile(r"\\(?:(?:re)?new(?:command|environment)|def|let|DeclareMathOperator)(?![a-zA-Z])")


def inline_rule(state: StateInline, silent: bool) -> bool:
    if not (opened := _OPENER.match(state.src, state.pos, state.posMax)):
        return False
    opener, start = opened[0], opened.end()
    closer, limit = _CLOSERS[opener], min(state.posMax, start + MAX_CHARACTERS)
    end = state.src.find(closer, start, limit)
    while opener == "$" and end > 0 and state.src[end - 1] == "\\":
        end = state.src.find(closer, end + 1, limit)
    if end < 0 or not _is_formula(opener, state.src[start:end], state.src[end + 1 : end + 2]):
        return False
    if not silent:
        token = state.push("maths", "math", 0)
        token.content, token.markup = state.src[start:end], opener
    state.pos = end + len(closer)
    return True


def _is_formula(opener: str, latex: str, following: str) -> bool:
    """Prices, shell variables and escaped brackets look like delimiters too."""
    if not latex.strip():
        return False
    if opener == "\\[":
        return not re.fullmatch(r"[\w ,]+", latex) or "_" in latex
    if opener != "$":
        return True
    if "\n" in latex or (following.isascii() and following.isalnum()):
        return False
    if _PROSE.search(latex) and "\\" not in latex:
        return False
    return latex == latex.strip() or (latex[0] == latex[-1] == " " and bool(_SIGNS.search(latex)))


def block_rule(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    """A formula on lines of its own, where a line such as `=` or `- b` is no heading or list."""

    def line(number: int) -> str:
        return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()

    opener, latex = line(first)[:2], ""
    if opener not in ("$$", "\\[") or state.is_code_block(first):
        return False
    for last in range(first, min(limit, first + MAX_LINES)):
        inside, closed, rest = line(last)[2 if last == first else 0 :].partition(_CLOSERS[opener])
        latex += inside + "\n"
        if closed:
            break
    if not closed or rest or not _is_formula(opener, latex.removesuffix("\n"), ""):
        return False
    if not silent:
        token = state.push("maths", "math", 0)
        token.content, token.markup, state.line = latex, opener, last + 1
    return True


def html(token: Token) -> str:
    """What cannot be converted is shown as it was written."""
    apart = token.markup in ("$$", "\\[")
    markup = _mathml(token.content, apart) or format_html("<code>{}</code>", token.content.strip())
    return f'<span class="formula" tabindex="0">{markup}</span>' if apart else markup


def _mathml(latex: str, apart: bool) -> str:
    if len(latex) > MAX_CHARACTERS or _DEFINITION.search(latex):
        return ""
    try:
        markup = tostring(convert_to_element(latex, display="block" if apart else "inline"), encoding="unicode")
    except Exception:  # its errors share no base class
        return ""
    # A name such as "log" needs the space of an operator.
    markup = re.sub(r"<mi>([a-z]{2,})</mi>", r'<mo lspace="0.17em" rspace="0.17em">\1</mo>', markup)
    # The library writes symbols as character references. Its own `convert` would unescape `<` along with them.
    return re.sub(r"&amp;(#x[0-9A-Fa-f]+;)", r"&\1", markup)
