"""Workbooks and CSV files, as tables."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError

from multimind.parsing import layout
from multimind.parsing.formats import locked

SEPARATORS = "\t;,|"
SAMPLE_ROWS = 50


def sheet_texts(data: bytes) -> Iterator[str]:
    """Each sheet under its name. A formula gives the value that was saved with it."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError:
        raise locked() from None
    for name in book.sheet_names:
        table = layout.table(_rows(book.get_sheet_by_name(name)))
        yield table and layout.blocks([layout.heading(name), table])


def _rows(sheet: CalamineSheet) -> list[list[Any]]:
    """The cells. One that is merged downwards stands in each of its rows, since a passage may start at any."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _right) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def csv_text(text: str) -> str:
    csv.field_size_limit(max(len(text), 1))
    if declared := re.match(r"sep=(.)\r?\n", text):  # Excel's hint
        return layout.table(_read(text[declared.end() :], declared[1]))
    return layout.table(_read(text, max(SEPARATORS, key=lambda separator: _regularity(text, separator))))


def _read(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)


def _regularity(text: str, separator: str) -> int:
    """How many of the first rows it cuts into the same number of cells. `csv.Sniffer` gives up at a title row."""
    widths = Counter(len(row) for row in islice(_read(text, separator), SAMPLE_ROWS) if len(row) > 1)
    return max(widths.values(), default=0)
