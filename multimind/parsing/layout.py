"""The form in which every reader gives a file's text: Markdown headings and tables, and a form feed after each page.

A model reads that form well, and passages are cut from it.
"""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, time
from itertools import accumulate, pairwise

PAGE_END = "\f"
MAX_TITLE_ROWS = 10


def heading(text: str, level: int = 1) -> str:
    words = " ".join(text.split())
    return words and f"{'#' * min(max(level, 1), 6)} {words}"


def literal(text: str) -> str:
    """Text that holds no headings, although a line may start with `#`, as a command's does."""
    return re.sub(r"^#", " #", text, flags=re.MULTILINE)


def blocks(pieces: Iterable[str]) -> str:
    return "\n\n".join(piece.strip("\n") for piece in pieces if piece.strip() or PAGE_END in piece)


def table(rows: Iterable[Sequence[object]]) -> str:
    """The rows as a Markdown table, less empty rows and columns. A title above the header becomes a line before it."""
    filled = [cells for row in rows if any(cells := [_cell(value) for value in row])]
    if not filled:
        return ""
    counts = [len(set(row) - {""}) for row in filled[:MAX_TITLE_ROWS]]
    start = next(at for at, count in enumerate(counts) if count >= min(2, max(counts)) and 2 * count >= max(counts))
    titles, filled = filled[:start], filled[start:]
    used = sorted({column for row in filled for column, cell in enumerate(row) if cell})
    header, *body = ([row[column] if column < len(row) else "" for column in used] for row in filled)
    if len(body) > 1 and _groups_columns(header, body[0]):
        groups: Iterable[str] = accumulate(header, lambda before, cell: cell or before)
        header = [f"{group} {name}".strip() for group, name in zip(groups, body.pop(0), strict=True)]
    lines = (f"| {' | '.join(row)} |" for row in [header, ["---"] * len(used), *body])
    return blocks([*(" ".join(filter(None, dict.fromkeys(row))) for row in titles), "\n".join(lines)])


def _groups_columns(first: list[str], second: list[str]) -> bool:
    """Whether a header takes two rows: names that span columns, over a row of words."""
    spans = any(left and not right for left, right in pairwise(first))
    return spans and all(second[1:]) and all(any(map(str.isalpha, cell)) for cell in second if cell)


def table_over_pages(rows: Sequence[Sequence[str]]) -> str:
    """A table whose cells may hold a page's end. The row then starts the next page, under the header again."""
    pages: list[list[Sequence[str]]] = [[]]
    for row in rows:
        pages += [[] for _end in range(max((cell.count(PAGE_END) for cell in row), default=0))]
        pages[-1] += [row] if pages[-1] or row is rows[0] else [rows[0], row]
    return PAGE_END.join(map(table, pages))


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case float():
            return f"{value:.15g}"  # a spreadsheet's own precision
        case datetime() if value.time() == time.min:
            return str(value.date())
    return " ".join(str(value).split()).replace("|", "\\|")
