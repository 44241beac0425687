"""Which row of a file names its columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nlib.datasets.tabular.cells import MISSING_MARKERS, normalize_cell
from nlib.datasets.tabular.numeric import find_numbers
from nlib.datasets.tabular.options import TableOptions
from nlib.datasets.tabular.source import SourceTable, format_values
from nlib.exceptions import InvalidDataError

SAMPLE_ROW_COUNT = 100  # leading rows in which the header, the separator and the decimal mark are looked for

Rows = Sequence[Sequence[object]]


def find_header(file_name: str, rows: Rows, options: TableOptions) -> int:
    """Return the header's index among the leading `rows` of `file_name`, or -1 if `options.header` is False.

    It is the fullest row that names the target and is no data row or, failing that, the first about as full as any.
    """
    counts = list(map(count_filled_cells, rows))
    if max(counts, default=0) < 2:
        raise InvalidDataError(
            f"{file_name} has no header with two or more columns, separated by commas, semicolons or tabs"
        )
    if options.header is False:
        return -1
    first_full_index = next(index for index, count in enumerate(counts) if count >= max(2, max(counts) - 1))
    candidates = [index for index, row in enumerate(rows) if counts[index] > 1 and has_name(row, options.target)]
    for index in sorted(candidates, key=lambda index: -counts[index]) or [first_full_index]:
        if options.header or not _is_data_row(rows[index], rows, options.target):
            return index
    problem = "" if candidates else f", and no column is called {options.target!r}"
    cells = format_values(rows[first_full_index], 5)
    raise InvalidDataError(
        f"{file_name} seems to have no header: row {first_full_index + 1} holds {cells}{problem}. "
        "Set header=False (--no-header) and give the target's column number, counted from 1; "
        "or, if those are column names, set header=True (--header)"
    )


def create_table(body: pd.DataFrame, header_index: int, names: Sequence[object]) -> SourceTable:
    """Give `names` to the columns of `body`, and record the rows above `header_index` as excluded.

    `body` holds the rows below the header. With `header_index` -1, the columns are numbered from 1.
    """
    if header_index < 0:
        has_cells = np.flatnonzero(body.notna().any())
        names = [str(number) for number in range(1, has_cells.max() + 2)]
    names = [normalize_cell(name) for name in names] + [""] * (body.shape[1] - len(names))
    indices = [index for index in range(body.shape[1]) if names[index] or body.iloc[:, index].notna().any()]
    table = SourceTable(body.iloc[:, indices].set_axis([names[index] for index in indices], axis=1))
    table.record_exclusion(np.arange(header_index) + 1, "above the header")
    return table


def count_filled_cells(row: Sequence[object]) -> int:
    """Return how many cells of `row` hold more than white space."""
    return sum(bool(normalize_cell(cell)) for cell in row)


def has_name(row: Sequence[object], name: object) -> bool:
    """Whether a cell of `row` equals `name`, ignoring letter case."""
    key = normalize_cell(name).casefold()
    return bool(key) and any(normalize_cell(cell).casefold() == key for cell in row)


def _is_data_row(row: Sequence[object], rows: Rows, target: object) -> bool:
    """Whether two of a row's cells, the target's among them, are numbers or words that recur in their column."""
    cells = list(map(normalize_cell, row))
    names = list(filter(None, cells))
    if any(names == [str(start + n) for n in range(len(names))] for start in (0, 1)):
        return False  # the names that pandas gives to the columns of an array
    resembles_data = dict(enumerate(find_numbers(cells).tolist()))
    for index, cell in enumerate(cells):
        if not cell:
            del resembles_data[index]
        elif cell.lower() in MISSING_MARKERS:
            resembles_data[index] = True
        elif not resembles_data[index]:
            other_cells = [other[index] for other in rows if len(other) == len(row) and other != row]
            resembles_data[index] = cell in map(normalize_cell, other_cells)
            if not resembles_data[index] and has_name([cell], target):
                return False
            if not resembles_data[index] and len(other_cells) and find_numbers(other_cells[-5:]).all():
                return False  # a word above numbers
    return sum(resembles_data.values()) >= 2
