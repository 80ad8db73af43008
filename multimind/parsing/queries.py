"""A file's tables as a SQLite database, and read-only queries on it. A query runs through `multimind.parsing.pool`."""

import math
import re
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from multimind.parsing import layout, tables, values

TYPED_SHARE = 0.6  # of a column's cells, for it to be one of numbers or dates
MAX_LISTED = 12  # values, or the column is not one of categories

_BLANK = re.compile(rf"[-–—{tables.DITTO}$£€¥ ]*|~~.*~~")
_CODE = re.compile(r"0\d+|\+?\d{16,}|\+\d{9,}")

MAX_TABLES = 100
MAX_COLUMNS = 500
MAX_SECONDS = 5  # of processor time
MAX_ROWS = 1000  # of a result
MAX_CHARACTERS = 100_000

_ALLOWED = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_TOTAL = re.compile(r"(?i)((sub|grand)[ -]?)?totals?\b|.*\btotal:?$|sum(me)?\b|.*[合总小]\s*计")
_QUOTED = re.compile(r"""'[^']*'|`[^`]*`|\[[^\]]*\]|"((?:[^"]|"")*)\"""")


@dataclass(frozen=True)
class Column:
    type: str  # SQLite's
    values: Mapping[str, float | str]  # for each cell; any other is NULL
    about: str  # for the model


def _typed(columns: Sequence[Sequence[str]]) -> list[Column]:
    """Gives the columns their types. Whether 1.234 is a thousand is told by its column, or else by the others."""
    counts = [Counter(column) for column in columns]
    filled = [{cell: count for cell, count in each.items() if not _BLANK.fullmatch(cell)} for each in counts]
    readings = [{mark: values.numbers(cells, mark) for mark in ".,"} for cells in filled]
    usual = max(".,", key=lambda mark: sum(len(each[mark]) for each in readings))
    return [
        _numbers(cells, read, usual) or _dates(cells) or _text(every)
        for cells, read, every in zip(filled, readings, counts, strict=True)
    ]


def _numbers(cells: Mapping[str, int], readings: Mapping[str, dict[str, float]], usual: str) -> Column | None:
    mark = max(".,", key=lambda each: (len(readings[each]), each == usual))
    found = readings["," if mark == "." else "."] | readings[mark]
    if not _are_most(found, cells) or any(map(_CODE.fullmatch, found)):
        return None
    units = sorted(set(values.UNIT.findall(" ".join(found))))
    about = f"number{' in ' * bool(units)}{' and '.join(units)}"
    if len(units) > 1:
        about += ", mixed, so do not add them up"
    if mark == ",":
        about += ", written with a decimal comma"
    return Column("REAL", found, about + _others(found, cells))


def _dates(cells: Mapping[str, int]) -> Column | None:
    if not any(values.kind_of(cell) == "date" for cell in islice(cells, 20)):
        return None
    one, other = (values.dates(cells, day_first=day_first) for day_first in (True, False))
    if not _are_most(found := max(one, other, key=len), cells):
        return None
    if len(one) == len(other) and one != other:
        about = f"text such as '{next(iter(one))}', in which either the day or the month comes first"
        return Column("TEXT", {cell: cell for cell in cells}, about)
    return Column("TEXT", found, f"date, '{min(found.values())}' to '{max(found.values())}'{_others(found, cells)}")


def _text(cells: Mapping[str, int]) -> Column:
    words = [cell for cell in cells if cell]
    is_categories = 0 < len(words) <= MAX_LISTED and max(map(len, words)) < 30 and 2 * len(words) < sum(cells.values())
    about = "text: " + ", ".join(f"'{word}'" for word in words) if is_categories else "text"
    return Column("TEXT COLLATE NOCASE", {word: word for word in words}, about)


def _are_most(found: Mapping[str, object], cells: Mapping[str, int]) -> bool:
    return bool(found) and sum(cells[cell] for cell in found) >= TYPED_SHARE * sum(cells.values())


def _others(found: Mapping[str, object], cells: Mapping[str, int]) -> str:
    others = [cell for cell in cells if cell not in found]
    count = sum(cells[cell] for cell in others)
    return f"; NULL in {count} that hold something else, such as '{others[0][:30]}'" if others else ""


class QueryRows(NamedTuple):
    rows: list[list[str]]  # the first names the columns
    is_whole: bool


def database_of(text: str) -> tuple[bytes, list[str]]:
    """The tables of a text in the form of `layout`, named `t`, `t2` and so on, and a line that describes each."""
    described = []
    with closing(sqlite3.connect(":memory:")) as database:
        for number, (title, header, rows) in zip(range(1, MAX_TABLES + 1), _tables(text), strict=False):
            name = f"t{number}" if number > 1 else "t"
            described.append(f"{name}{title and f' (under “{title}”)'}: {_create(database, name, header, rows)}")
        database.commit()
        return database.serialize() if described else b"", described


def answer(data: bytes, sql: str) -> QueryRows:
    """A parser that runs one SELECT on a database. It can open no other, and change nothing."""
    deadline = time.process_time() + MAX_SECONDS
    with closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(data)
        database.execute("PRAGMA temp_store = MEMORY")
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_CHARACTERS)
        database.set_authorizer(lambda action, *about: sqlite3.SQLITE_OK if action in _ALLOWED else sqlite3.SQLITE_DENY)
        database.set_progress_handler(lambda: time.process_time() > deadline, 10_000)
        try:
            return _answer(database.execute(_QUOTED.sub(_strict, sql)))
        except (sqlite3.Error, ValueError) as error:
            if time.process_time() > deadline:
                raise ValidationError(
                    _("The query took more than %(limit)d seconds.") % {"limit": MAX_SECONDS}
                ) from None
            raise ValidationError(_("The query could not be run: %(reason)s") % {"reason": error}) from None


def _strict(quoted: re.Match[str]) -> str:
    """SQLite takes a misspelt "column" for a string, whose sum is 0. Between backticks it is an error."""
    return quoted[0] if quoted[1] is None else _named(quoted[1].replace('""', '"'))


def _answer(cursor: sqlite3.Cursor) -> QueryRows:
    if not cursor.description:
        raise ValueError("it is no SELECT")
    rows, size = [[column[0] for column in cursor.description]], 0
    for row in cursor:
        cells = list(map(_written, row))
        size += sum(map(len, cells)) + 3 * len(cells)
        if len(rows) > MAX_ROWS or size > MAX_CHARACTERS:
            return QueryRows(rows, is_whole=False)
        rows.append(cells)
    return QueryRows(rows, is_whole=True)


def _written(value: Any) -> str:
    """Without the last digits of a fraction, where adding binary numbers leaves noise."""
    if isinstance(value, float) and math.isfinite(value):
        places = min(10, max(2, 13 - len(str(int(abs(value))))))
        return f"{round(value, places) + 0.0:.{places}f}".rstrip("0").removesuffix(".")
    return "" if value is None else str(value)


def _tables(text: str) -> Iterator[tuple[str, list[str], list[list[str]]]]:
    """Each table's heading, header and rows. One that goes on under the same header, as on a new page, is the same."""
    parts = layout.TABLE.split(text)
    found: list[tuple[str, list[str], list[list[str]]]] = []
    for before, head, body in zip(parts[::3], parts[1::3], parts[2::3], strict=False):
        headings, header = re.findall(r"(?m)(?:^|\f)#+ (.{1,60})", before), tables.cells_of(head.partition("\n")[0])
        earlier = next((each for each in found[-3:] if each[1] == header and not headings), None)
        if not earlier:
            found.append(earlier := ("".join(headings[-1:]), header, []))
        earlier[2].extend(map(tables.cells_of, body.replace("==", "").rstrip("\n").split("\n")))
    return (each for each in found if len(each[1]) <= MAX_COLUMNS)


def _create(database: sqlite3.Connection, table: str, header: list[str], rows: list[list[str]]) -> str:
    """Makes one table, and describes it."""
    names, blanks = _names(header), [""] * len(header)
    cells = list(zip(*((row + blanks)[: len(header)] for row in rows), strict=True))
    columns = _typed(cells)
    records = list(
        zip(*(map(column.values.get, each) for column, each in zip(columns, cells, strict=True)), strict=True)
    )
    totals = set(_totals(rows, records, columns))
    declared = (f"{_named(name)} {column.type}" for name, column in zip(names, columns, strict=True))
    database.execute(f"CREATE TABLE {table} ({', '.join(declared)})")
    kept = [record for at, record in enumerate(records) if at not in totals and record.count(None) < len(record)]
    database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(names))})", kept)
    listed = "; ".join(f'"{name}" ({column.about})' for name, column in zip(names, columns, strict=True))
    return f"{len(kept)} rows{', without its own totals' if totals else ''}. {listed}"


def _totals(rows: list[list[str]], records: Sequence[tuple[Any, ...]], columns: list[Column]) -> Iterator[int]:
    """The rows that are called a total and do add up those above. Left in, they would count everything twice."""
    sums = {at: [0.0, 0.0] for at, column in enumerate(columns) if column.type == "REAL"}  # of all, and of a section
    for number, (row, record) in enumerate(zip(rows, records, strict=True)):
        is_total = _TOTAL.match(next(filter(None, row), "")) and any(
            record[at] and math.isclose(record[at], each, rel_tol=0.002) for at, both in sums.items() for each in both
        )
        if is_total:
            yield number
        for at, (whole, section) in sums.items():
            sums[at] = [whole, 0] if is_total else [whole + (record[at] or 0), section + (record[at] or 0)]


def _names(header: list[str]) -> list[str]:
    names: dict[str, str] = {}
    for number, cell in enumerate(header, 1):
        name = cell[:80] or f"column{number}"
        while name.lower() in names:
            name = f"{name}_{number}"
        names[name.lower()] = name
    return list(names.values())


def _named(name: str) -> str:
    return f"`{name.replace('`', '``')}`"
