"""A markdown-it plugin for tables as models write them: with `|` inside code or maths, and `<br>` inside cells."""

import re
from collections.abc import Iterator
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from chat.rendering import maths

MAX_ROW = 5000  # characters; a longer row is split at every bar

_HIDDEN_BAR = "\0"  # the parser has replaced any that the text had
_MARGIN = "> \t"
_RULE = re.compile(r"(?=.*\|)(?=.*-)[-:| \t]+")
_BAR = re.compile(r"(?<!\\)\|")
_SPAN = re.compile(r"(?P<code>(?<!`)(?P<ticks>`+)(?!`).*?(?<!`)(?P=ticks)(?!`))|\\.|\$")
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)


def tables_plugin(parser: MarkdownIt) -> None:
    parser.enable("table")
    parser.core.ruler.before("block", "hide_bars", _hide_bars)
    parser.core.ruler.after("block", "restore_bars", _restore_bars)
    parser.core.ruler.after("inline", "cell_breaks", _break_cells)


def _hide_bars(state: StateCore) -> None:
    """Hides the bars inside code and maths, in rows with too many cells. So `| $$ | $$ |` stays two prices."""
    lines, columns = state.src.split("\n"), 0
    for number, (line, following) in enumerate(pairwise([*lines, ""])):
        if not line.strip(_MARGIN):
            columns = 0
        elif _RULE.fullmatch(following.strip(_MARGIN)):
            columns = _count_cells(following)
        if columns and len(line) <= MAX_ROW and _count_cells(line) > columns:
            for start, end in _spans(line):
                line = line[:start] + _BAR.sub(_HIDDEN_BAR, line[start:end]) + line[end:]
            lines[number] = line
    state.src = "\n".join(lines)


def _count_cells(row: str) -> int:
    return len(_BAR.split(row.strip(_MARGIN).removeprefix("|").removesuffix("|")))


def _spans(row: str) -> Iterator[tuple[int, int]]:
    """Where the row's code and formulas start and end."""
    position = 0
    while found := _SPAN.search(row, position):
        formula = None if found["code"] else maths.formula_at(row, found.start(), len(row))
        position = formula.end if formula else found.end()
        if formula or found["code"]:
            yield found.start(), position


def _restore_bars(state: StateCore) -> None:
    for token in state.tokens:
        token.content, token.info = token.content.replace(_HIDDEN_BAR, "|"), token.info.replace(_HIDDEN_BAR, "|")


def _break_cells(state: StateCore) -> None:
    for opening, cell in pairwise(state.tokens):
        if opening.type in ("th_open", "td_open") and cell.children:
            cell.children = [piece for token in cell.children for piece in _broken(token)]


def _broken(token: Token) -> Iterator[Token]:
    if token.type != "text":
        yield token
        return
    for number, text in enumerate(_BREAK.split(token.content)):
        if number:
            yield Token("hardbreak", "br", 0)
        yield token.copy(content=text)
