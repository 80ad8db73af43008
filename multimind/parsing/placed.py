"""Finding lines and tables in text that is known only by where it stands, as on a PDF's page or in a scan."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from multimind.parsing import layout, tables
from multimind.parsing.values import kind_of

LONG_LINE = 30  # bytes
MAX_ROW_GAP = 2.2  # times a line's height

_LABEL = re.compile(r"\(?(\d{1,3}|[a-zA-Z]|[ivxIVX]+)[.)、]|\d\d?(\.\d\d?)+\.?|第.{1,5}[条章]|[•·▪●○■➢*①-⑳]")
_BOXES = ("☐", "☒", "☑")


class Box(NamedTuple):
    """A place on a page, measured from its top left corner."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def gap_to(self, other: "Box") -> float:
        """Sideways. It is negative where one stands above the other."""
        return max(other.left - self.right, self.left - other.right)

    def is_level_with(self, other: "Box") -> bool:
        return abs(self.middle - other.middle) < max(self.height, other.height) / 2

    def touches(self, other: "Box") -> bool:
        return self.gap_to(other) < 0 and self.top < other.middle < self.bottom

    def widened(self, other: "Box") -> "Box":
        return Box(min(self.left, other.left), self.top, max(self.right, other.right), self.bottom)


@dataclass(eq=False)
class Phrase:
    """Words on one line, with no wide gap between them."""

    text: str
    box: Box

    @property
    def is_long(self) -> bool:
        return len(self.text.encode(errors="replace")) >= LONG_LINE


Row = list[Phrase]


class Pages:
    """Writes out one page after another. A table that goes on without its header gets the one from the page before."""

    def __init__(self) -> None:
        self.columns: list[Box] = []
        self.header: list[str] = []

    def text(self, pieces: Sequence[Phrase], rules: Sequence[Box] = ()) -> str:
        """`pieces` are in the order in which they are read, and `rules` are the upright lines that are drawn."""
        order = {piece: at for at, piece in enumerate(pieces)}
        rows = [_labelled(row) for row in _rows(pieces)]
        paragraphs = _paragraphs(rows)
        parts = [(min(map(order.__getitem__, each)), "\n".join(piece.text for piece in each)) for each in paragraphs]
        in_prose = {piece for each in paragraphs for piece in each}
        rows = [rest for row in rows if (rest := [piece for piece in row if piece not in in_prose])]
        if any(one[0].box.right < other[0].box.left for one in paragraphs for other in paragraphs):
            rows = [part for row in rows for part in _read_together(row, order)]  # the page is set in columns
        parts = [(at, layout.literal(text)) for at, text in parts]
        for run in _runs(rows):
            if table := self._table(run, rules):
                parts.append((min(order[piece] for row in run for piece in row), f"\n{table}\n"))
            else:
                parts += [(min(order[each] for each in row), layout.literal(_line(row))) for row in run]
        return "\n".join(text for _at, text in sorted(parts)).strip("\n")

    def _table(self, run: list[Row], rules: Sequence[Box]) -> str:
        run = [_mended(row, run) for row in run]
        if not (full := [row for row in run if len(row) > 1]):
            return ""
        goes_on = any(kind_of(piece.text) in ("number", "date") for piece in full[0]) and len(full[0]) > 2
        if goes_on and all(_fits(row, self.columns) for row in full):
            return tables.table([self.header, *_cells(run, self.columns)])
        columns = _under_their_names(_columns(full), full[0], rules)
        if len(full) < (2 if len(columns) > 2 else 3) or sum(_fits(row, columns) for row in full) < 0.7 * len(full):
            return ""
        if len(rows := _cells(run, columns)) < 2:
            return ""
        if len(columns) > 2 and tables.is_header(rows[0], rows[1:]):
            self.columns, self.header = columns, rows[0]
        return tables.table(rows)


def _rows(pieces: Sequence[Phrase]) -> list[Row]:
    rows: list[Row] = []
    for piece in sorted(pieces, key=lambda each: each.box.middle):
        if (
            rows
            and abs(piece.box.middle - rows[-1][0].box.middle) < min(piece.box.height, rows[-1][0].box.height) * 0.45
        ):
            rows[-1].append(piece)
        else:
            rows.append([piece])
    return [sorted(row, key=lambda each: each.box.left) for row in rows]


def _labelled(row: Row) -> Row:
    """Joins a clause's number, a bullet or a box to its words, with which it makes no table."""
    kept = row[:1]
    for piece in row[1:]:
        last = kept[-1]
        is_box = last.text in _BOXES and last.box.gap_to(piece.box) < 2 * piece.box.height
        if is_box or (len(row) == 2 and _LABEL.fullmatch(last.text)):
            piece.text, piece.box = f"{last.text} {piece.text}", piece.box.widened(kept.pop().box)
        kept.append(piece)
    return kept


def _paragraphs(rows: list[Row]) -> list[list[Phrase]]:
    """Long lines that stand one under another, unless cells stand beside them."""
    chains: list[list[Phrase]] = []
    beside = {piece: [other for other in row if other is not piece] for row in rows for piece in row}
    for piece in beside:
        chain = next((each for each in reversed(chains[-8:]) if _leads_to(each[-1], piece)), None)
        if chain:
            chain.append(piece)
        elif piece.is_long:
            chains.append([piece])

    def is_prose(chain: list[Phrase]) -> bool:
        by_figures = sum(any(kind_of(each.text) in ("number", "date") for each in beside[piece]) for piece in chain)
        by_cells = sum(any(not each.is_long for each in beside[piece]) for piece in chain)
        is_alone = not any(beside[piece] for piece in chain)
        is_wide = chain[0].box.width > 25 * chain[0].box.height
        is_column = len(chain) > 3 and by_figures < 0.15 * len(chain) and by_cells < 0.3 * len(chain)
        return is_column or (is_alone and is_wide)

    return [chain for chain in chains if is_prose(chain)]


def _leads_to(line: Phrase, next: Phrase) -> bool:
    above, below = line.box, next.box
    is_close = above.height / 2 < below.top - above.top < 1.7 * above.height
    return line.is_long and is_close and abs(above.left - below.left) < 3 * above.height


def _read_together(row: Row, order: dict[Phrase, int]) -> Iterator[Row]:
    starts = [at for at in range(len(row)) if not at or order[row[at]] != order[row[at - 1]] + 1]
    return (row[start:end] for start, end in pairwise([*starts, len(row)]))


def _runs(rows: list[Row]) -> Iterator[list[Row]]:
    """Stretches that may each be a table: rows of several pieces, and the further lines of their cells."""
    run: list[Row] = []
    for row in rows:
        box, full = row[0].box, [each for each in run[-8:] if len(each) > 1]
        is_near = bool(full) and box.top - run[-1][0].box.bottom < MAX_ROW_GAP * box.height
        if len(row) == 1 and is_near:
            is_near = sum(box.gap_to(piece.box) < 0 for piece in max(full, key=len)) < 2
        elif is_near and len(row) > 2 and all(kind_of(piece.text) == "words" for piece in row):
            is_near = 2 * max(map(len, full)) > len(row) + 1  # or it is a header, below an address or the like
        if not is_near:
            yield from _without_tail(run)
            run = []
        run.append(row)
    yield from _without_tail(run)


def _without_tail(run: list[Row]) -> Iterator[list[Row]]:
    """Parts a table from the lines after it, which start at its left edge."""
    last = max((at for at, row in enumerate(run) if len(row) > 1), default=-1)
    ends = (at for at in range(last + 1, len(run)) if last < 0 or run[at][0].box.left < run[last][0].box.right)
    end = next(ends, len(run))
    yield from filter(None, [run[:end], run[end:]])


def _mended(row: Row, run: list[Row]) -> Row:
    """Joins the pieces of a cell. A narrow gap parts two columns only if it runs down most of the table."""
    kept = row[:1]
    for piece in row[1:]:
        left, right = kept[-1].box.right, piece.box.left
        if right - left < piece.box.height:
            across = sum(each.box.left < left and right < each.box.right for other in run for each in other)
            if across > len(run) / 10:
                piece = Phrase(f"{kept[-1].text} {piece.text}", kept.pop().box.widened(piece.box))
        kept.append(piece)
    return kept


def _columns(rows: list[Row]) -> list[Box]:
    """The fullest rows say first where the columns are, since a piece of another may span several."""
    columns: list[Box] = []
    for row in sorted(rows, key=len, reverse=True):
        for piece in row:
            match _hit(piece, columns):
                case []:
                    columns.append(piece.box)
                case [at]:
                    columns[at] = columns[at].widened(piece.box)
    return sorted(columns)


def _under_their_names(columns: list[Box], header: Row, rules: Sequence[Box]) -> list[Box]:
    """A centred name may not stand over any of its column's cells. Such a name and its cells are made one column."""
    names = {piece.box for piece in header}
    is_bare = [column in names for column in columns]
    is_nameless = [all(column.gap_to(name) >= 0 for name in names) for column in columns]

    def pair(at: int) -> bool:
        if at + 1 >= len(columns):
            return False
        left, right = columns[at : at + 2]
        is_ruled = any(
            left.right <= rule.left <= right.left and rule.top < right.middle < rule.bottom for rule in rules
        )
        return not is_ruled and ((is_bare[at] and is_nameless[at + 1]) or (is_nameless[at] and is_bare[at + 1]))

    joined, at = [], 0
    while at < len(columns):
        is_pair = pair(at)
        if is_pair and pair(at + 1) and not pair(at + 2):  # between two that it could belong to
            is_pair = columns[at].gap_to(columns[at + 1]) <= columns[at + 1].gap_to(columns[at + 2])
        joined.append(columns[at].widened(columns[at + is_pair]))
        at += 1 + is_pair
    return joined


def _hit(piece: Phrase, columns: list[Box]) -> list[int]:
    return [at for at, column in enumerate(columns) if column.gap_to(piece.box) < 0]


def _fits(row: Row, columns: list[Box]) -> bool:
    return all(len(_hit(piece, columns)) == 1 for piece in row)


def _cells(run: list[Row], columns: list[Box]) -> list[list[str]]:
    """The table's rows. A line with nothing in the first column and no figure is part of the row that it is nearest."""
    rows: list[list[str]] = []
    is_waiting = False
    gaps = [below[0].box.top - above[0].box.bottom for above, below in pairwise(run)]
    for row, above, below in zip(run, [0, *gaps], [*gaps, float("inf")], strict=True):
        cells = [""] * len(columns)
        for piece in row:
            nearest = columns.index(min(columns, key=piece.box.gap_to))
            cells[nearest] = f"{cells[nearest]} {piece.text}".strip()
        is_part = not cells[0] and not any(kind_of(cell) == "number" for cell in cells) and 2 * len(row) <= len(cells)
        is_early = is_part and below < min(above, 0)  # the first line of a cell whose neighbours are centred beside it
        if rows and (is_waiting or (is_part and not is_early)):
            rows[-1] = [f"{before} {cell}".strip() for before, cell in zip(rows[-1], cells, strict=True)]
        else:
            rows.append(cells)
        is_waiting = is_early
    return rows


def _line(row: Row) -> str:
    return " ".join(piece.text for piece in row)
