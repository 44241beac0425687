"""Encode a table as CSV in which a spreadsheet evaluates no cell as a formula."""

import re

import pandas as pd

FORMULA_PREFIXES = "=+-@\t\r"
SIGNED_NUMBER = re.compile(r"[-+][\d.,]+(e[-+]?\d+)?%?", re.IGNORECASE)


def encode_csv(table: pd.DataFrame) -> bytes:
    """Return `table` as UTF-8 CSV, with an apostrophe before each cell or column name that starts like a formula."""
    escaped = table.apply(lambda cells: cells if pd.api.types.is_numeric_dtype(cells) else cells.map(_escape_formula))
    return escaped.rename(columns=_escape_formula).to_csv(index=False, lineterminator="\n").encode()


def _escape_formula(cell: object) -> object:
    if isinstance(cell, str) and len(cell) > 1 and cell[0] in FORMULA_PREFIXES and not SIGNED_NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell
