"""A table as its source holds it, and the notes that account for what is not used."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

import numpy as np
import pandas as pd

from nlib.datasets.tabular.cells import Words, normalize_cell
from nlib.exceptions import InvalidDataError

UNNAMED = "unnamed"
MAX_LISTED_ITEMS = 8  # values or row ranges in one note


@dataclass
class SourceTable:
    """A table's cells, before any column has a type, and the rows that are not samples."""

    frame: pd.DataFrame  # the index is each row's number in a file, or its zero-based index in a DataFrame
    decimal_mark: str | None = None
    is_typed: bool = False  # whether the source has its own types and null, as a DataFrame has and a CSV file has not
    is_file: bool = True
    notes: list[str] = field(default_factory=list)
    excluded_rows: dict[str, np.ndarray] = field(default_factory=dict)  # by reason

    def __post_init__(self) -> None:
        self.frame = rename_columns(self.frame)
        for name, dtype in self.frame.dtypes.items():
            if dtype.type in (list, dict):  # Arrow can neither compare nor factorize its nested types
                self.frame[name] = self.frame[name].astype(object)

    def record_exclusion(self, rows: Sequence[int] | np.ndarray | pd.Index, reason: str) -> None:
        """Record that the index labels `rows` are not samples, for `reason`."""
        if len(rows):
            self.excluded_rows[reason] = np.union1d(self.excluded_rows.get(reason, rows), rows)

    def drop_excluded_rows(self) -> None:
        """Remove the excluded rows from `frame`. Call it once, since each selection copies the table."""
        if not (is_used := self.get_used_mask()).all():
            self.frame = self.frame[is_used]

    def get_used_mask(self) -> np.ndarray:
        """Return a mask [row_count] of the rows that are not excluded."""
        return ~self.frame.index.isin(np.concatenate([np.empty(0, int), *self.excluded_rows.values()]))

    def list_notes(self) -> list[str]:
        """Return `notes`, and one note for each reason that excluded rows."""
        return self.notes + [f"Left out {format_rows(rows)}: {reason}." for reason, rows in self.excluded_rows.items()]


def rename_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Return `frame` with a distinct string as the name of each column."""
    counts, names = Counter[str](), dict[str, None]()
    for name in (normalize_cell(name) or UNNAMED for name in frame.columns):
        distinct_name = name
        while distinct_name in names:
            counts[name] += 1
            distinct_name = f"{name} ({counts[name] + 1})"
        names[distinct_name] = None
    return frame.set_axis(list(names), axis=1)


def find_column(requested_name: object, names: Iterable[str]) -> str:
    """Return the one of `names` that equals `requested_name`, ignoring letter case, or raise with the nearest."""
    names, name = list(names), normalize_cell(requested_name)
    matches = [name] if name in names else [other for other in names if other.casefold() == name.casefold()]
    if len(matches) > 1 or (matches and f"{matches[0]} (2)" in names and matches[0] != UNNAMED):
        raise InvalidDataError(f"more than one column is called {name!r}; rename one")
    if matches:
        return matches[0]
    by_key = {other.casefold(): other for other in names}
    if similar := [by_key[key] for key in get_close_matches(name.casefold(), by_key, cutoff=0.5)]:
        raise InvalidDataError(f"no column is called {requested_name!r}; did you mean {format_values(similar)}?")
    raise InvalidDataError(f"no column is called {requested_name!r}; there are {format_values(names, 12)}")


def format_values(values: Sequence[object], limit: int = MAX_LISTED_ITEMS) -> str:
    """Return the reprs of the first `limit` of `values`, and the count of the rest."""
    return ", ".join(map(repr, values[:limit])) + (f" and {len(values) - limit:,} more" if len(values) > limit else "")


def format_rows(rows: np.ndarray) -> str:
    """Return the sorted row numbers `rows` as "row 7" or "4 rows (2-4, 9)"."""
    if len(rows) == 1:
        return f"row {rows[0]}"
    *runs, rest = np.split(rows, [*(np.flatnonzero(np.diff(rows) > 1) + 1), len(rows)][:MAX_LISTED_ITEMS])
    ranges = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"{len(rows):,} rows ({ranges}{' and more' if len(rest) else ''})"


def describe_spellings(column_name: str, words: Words) -> list[str]:
    """Return notes on the spellings in `words` that were merged in `column_name`, and on those that were not."""
    merged = "; ".join(" = ".join(map(repr, spellings)) for spellings in words.merged)
    unmerged = "; ".join(map(format_values, words.unmerged))
    notes = [f"In {column_name}, merged spellings (--no-merge-spellings keeps them apart): {merged}."] if merged else []
    if unmerged:
        notes.append(f"In {column_name}, similar spellings stay apart (--merge-spellings joins them): {unmerged}.")
    return notes
