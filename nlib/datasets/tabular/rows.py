"""The rows of a table that belong to its layout, and hold no sample."""

import re
from collections.abc import Callable, Hashable

import numpy as np
import pandas as pd

from nlib.datasets.tabular.cells import factorize_text, normalize_cell
from nlib.datasets.tabular.numeric import find_numbers, parse_numbers
from nlib.datasets.tabular.schema import CellFormat
from nlib.datasets.tabular.source import UNNAMED, SourceTable

SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)
COMMENT_REASON = "a comment, a footer or a total"
MAX_EXTRA_HEADER_ROWS, MAX_SUMMARY_ROWS = 3, 5

UniquenessTest = Callable[[Hashable, object], bool]  # whether a cell's value occurs nowhere else in its column


def exclude_layout_rows(table: SourceTable, target: str, training: pd.DataFrame | None) -> None:
    """Record the empty rows, further headers, totals and footers of `table` as excluded.

    `target` is a column name. For a test table, a value that occurs in `training` is never taken for a heading.
    """
    frame = table.frame

    def is_unique(name: Hashable, cell: object) -> bool:
        is_known = training is not None and name in training and _find_text(training[name], normalize_cell(cell)).any()
        return not is_known and frame[name].isin([cell]).sum() == 1

    table.record_exclusion(frame.index[~frame.notna().to_numpy().any(1)], "empty")
    table.record_exclusion(_find_repeated_headers(frame, target), "a repeated header")
    rows = frame.index[table.get_used_mask()]
    table.record_exclusion(_find_footer(frame, rows, target, is_unique), COMMENT_REASON)
    rows = frame.index[table.get_used_mask()]
    table.record_exclusion(
        _find_extra_headers(frame, rows, is_unique), "a second header, with words above columns of numbers"
    )


def _find_repeated_headers(frame: pd.DataFrame, target: str) -> pd.Index:
    """Rows that hold every column's name, provided that some name is no ordinary value of its column."""
    rows, names = frame.index, [name for name in frame.columns if not name.startswith(UNNAMED)]
    if find_numbers(names).all() or pd.api.types.is_numeric_dtype(frame[target]):
        return rows[:0]
    for name in dict.fromkeys([target, *names]):
        if not len(rows := rows[_find_text(frame[name].loc[rows], name)]):
            return rows
    return rows if any(_find_text(frame[name], name).sum() == len(rows) for name in names) else rows[:0]


def _find_footer(frame: pd.DataFrame, rows: pd.Index, target: str, is_unique: UniquenessTest) -> list[int]:
    """Of the last `rows`: totals, named so in their first cell or target, and single words that end the table."""
    footer, is_at_end = [], True
    for distance, row in enumerate(rows[::-1]):
        if distance >= MAX_SUMMARY_ROWS and not is_at_end:
            break
        cells = frame.loc[row].dropna()
        is_comment = is_at_end and len(cells) == 1 and not find_numbers(cells)[0]
        is_at_end = any(
            (is_comment or SUMMARY.fullmatch(normalize_cell(cells[name]))) and is_unique(name, cells[name])
            for name in cells.index.intersection([cells.index[0], target])
        )
        if is_at_end:
            footer.append(row)
    return footer


def _find_extra_headers(frame: pd.DataFrame, rows: pd.Index, is_unique: UniquenessTest) -> list[int]:
    """The leading `rows` that hold only words found nowhere else, one of them above a column of numbers."""
    header_rows = []
    for row in rows[:MAX_EXTRA_HEADER_ROWS]:
        cells = frame.loc[row].dropna()
        if find_numbers(cells).any() or not all(is_unique(name, cell) for name, cell in cells.items()):
            break
        header_rows.append(row)
    while header_rows:
        for name in frame.columns:
            numbers = parse_numbers(frame[name].loc[rows], CellFormat("."))
            is_word, is_number = numbers.is_word[len(header_rows) - 1 :], ~np.isnan(numbers.values)
            if is_word[0] and not is_word[1:].any() and is_number.any():
                return header_rows
        header_rows.pop()
    return header_rows


def _find_text(column: pd.Series, text: str) -> np.ndarray:
    codes, texts = factorize_text(column)
    return np.array([normalize_cell(cell) == text for cell in texts], bool)[codes]
