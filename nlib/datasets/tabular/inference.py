"""The schema of a training table: each column is numbers or categories, or is left out for a reason."""

import re
from collections import defaultdict
from collections.abc import Collection

import numpy as np
import pandas as pd

from nlib.datasets.duplicates import MAX_DISCRETE_VALUES
from nlib.datasets.tabular.cells import Words, factorize_text, parse_words
from nlib.datasets.tabular.numeric import Numbers, parse_numbers, validate_numbers
from nlib.datasets.tabular.schema import CellFormat, Column, Schema
from nlib.datasets.tabular.source import UNNAMED, describe_spellings, format_values

MAX_CATEGORY_COUNT = 100
MIN_GROUP_COUNT = 5  # for a column to be suggested as the groups
DATE_SERIALS = (18_000, 55_000)  # a spreadsheet's day numbers for 1949 to 2050

PANDAS_INDEX_NAME = re.compile(r"Unnamed: 0\b")
ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid)$|^id[\W_])|[a-z]I[Dd]$")
INDEX_NAME = re.compile(r"index|level_\d|row|#|unnamed.*", re.IGNORECASE)
SERIAL_NAME = re.compile(r"(^|[\W_])(index|number|no|nr|key|code|row)\.?$", re.IGNORECASE)
COMMENT_NAME = re.compile(r"(^|[\W_])(note|comment|remark|description)s?$", re.IGNORECASE)
DATE_NAME = re.compile(r"(?i:(^|[\W_])date($|[\W_]))|[a-z]Date$")
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DAYS = (
    r"\d{1,4}(?P<mark>[-/.])\d\d?(?P=mark)\d{1,4}",
    rf"\d\d?\w*[- ]{MONTH}[-, ]+\d+",
    rf"{MONTH} \d\d?\w*,? \d{{4}}",
)
DATE = re.compile(rf"([a-z]{{3,9}},? )?({'|'.join(DAYS)})([ t,].*)?|\d\d?:\d\d(:\d\d)?( ?[ap]m)?")


class SchemaBuilder:
    """Decides each column's type from all of its cells under `cell_format`, and collects notes on those decisions.

    The columns in `keep` never count as ids or free text, and those in `categorical` are read as categories.
    """

    def __init__(self, cell_format: CellFormat, keep: Collection[str], categorical: Collection[str]) -> None:
        self.cell_format, self.keep, self.categorical = cell_format, {*keep, *categorical}, categorical
        self.columns: list[Column] = []
        self.excluded_columns = defaultdict[str, list[str]](list)  # by reason
        self.marker_columns = defaultdict[str, list[str]](list)  # by the word that was read as an empty cell
        self.numeric_values: dict[str, np.ndarray] = {}  # by column, so that they are parsed once
        self.group_candidates: list[str] = []
        self.notes: list[str] = []

    def add_column(self, cells: pd.Series, is_first: bool) -> None:
        """Add the column `cells` to the schema, or exclude it. `is_first` marks the table's first column."""
        is_index = cells.name not in self.keep and (
            PANDAS_INDEX_NAME.match(str(cells.name)) or (is_first and cells.name == UNNAMED)
        )
        column = "without a name, as a row index is" if is_index else self._infer_column(cells)
        if isinstance(column, str):
            self.exclude_column(cells, column)
            return
        self.columns.append(column)
        if ID_NAME.search(column.name):
            self._record_group_candidate(cells)

    def exclude_column(self, cells: pd.Series, reason: str) -> None:
        """Record that the column `cells` is not an input, for `reason`."""
        self.excluded_columns[reason].append(str(cells.name))
        if reason in ("id-like", "as asked", f"over {MAX_CATEGORY_COUNT} categories"):
            self._record_group_candidate(cells)

    def build_schema(self, is_positional: bool) -> Schema:
        """Return the schema of the added columns. `is_positional` says that their names are column numbers."""
        return Schema(tuple(self.columns), self.cell_format, is_positional)

    def list_notes(self) -> list[str]:
        """Return the notes on excluded columns, empty-cell markers and inferred types."""
        excluded = [f"Left out, {reason}: {', '.join(names)}." for reason, names in self.excluded_columns.items()]
        markers = [
            f"Read {word!r} as an empty cell in {format_values(names)}." for word, names in self.marker_columns.items()
        ]
        return excluded + markers + self.notes

    def _infer_column(self, cells: pd.Series) -> Column | str:
        """A column's type, or the reason to leave it out."""
        name = str(cells.name)
        if cells.dtype.kind in "mM":
            return "dates"
        if cells.dtype == object and cells.map(lambda cell: isinstance(cell, list | dict | set | np.ndarray)).any():
            return "lists"
        if name not in self.keep and ID_NAME.search(name) and cells.nunique() > MAX_DISCRETE_VALUES:
            return "id-like"
        if name in self.categorical or isinstance(cells.dtype, pd.CategoricalDtype):
            return self._infer_categories(cells, None)
        numbers = parse_numbers(cells, self.cell_format)
        if not numbers.is_numeric:
            return self._infer_categories(cells, numbers)
        values = validate_numbers(cells, numbers, "; or pass the column to --categorical or --drop")
        values = values[~np.isnan(values)]
        if name not in self.keep and not (values[:100] % 1).any():
            may_be_dates = DATE_SERIALS[0] < values.min() and values.max() < DATE_SERIALS[1]
            if may_be_dates and DATE_NAME.search(name):
                return "dates"
            if _is_row_counter(name, values):
                return "id-like"
            if may_be_dates:
                self.notes.append(f"Read {name} as numbers. If they are a spreadsheet's dates, pass it to --drop.")
        self._record_markers(name, numbers.markers)
        self.numeric_values[name] = numbers.values
        return Column(name, decimal_mark=numbers.decimal_mark)

    def _infer_categories(self, cells: pd.Series, numbers: Numbers | None) -> Column | str:
        name, words = str(cells.name), parse_words(cells, self.cell_format)
        if reason := _find_exclusion_reason(name, words, name in self.keep):
            return reason
        self._record_markers(name, words.markers)
        self.notes += describe_spellings(name, words)
        if numbers is not None and not np.isnan(numbers.values).all():
            other_words = [words.levels[code] for code in np.unique(words.codes[numbers.is_word])]
            self.notes.append(f"Read {name} as categories, since beside numbers it holds {format_values(other_words)}.")
        if len(words.levels) == 2 and (words.codes >= 0).all():
            return Column(name, (words.levels[1],), words.levels[0])
        return Column(name, tuple(words.levels))

    def _record_markers(self, name: str, markers: list[str]) -> None:
        for marker in markers:
            self.marker_columns[marker].append(name)

    def _record_group_candidate(self, cells: pd.Series) -> None:
        """An identifier that repeats usually names a subject with several rows."""
        codes, texts = factorize_text(cells.dropna())
        has_fractions = any(re.fullmatch(r"-?\d+\.\d*[1-9]\d*", text) for text in texts[:100])
        if MIN_GROUP_COUNT <= len(texts) < len(codes) and not has_fractions:
            self.group_candidates.append(str(cells.name))


def _is_row_counter(name: str, values: np.ndarray) -> bool:
    """Whether a column's integers count the rows, by their pattern or by its name."""
    if len(distinct_values := np.sort(pd.unique(values))) <= MAX_DISCRETE_VALUES:
        return False
    is_consecutive = np.median(np.diff(distinct_values)) == 1
    distinct_fraction = len(distinct_values) / len(values)
    # Appended rows repeat part of an index, so it need not be distinct throughout.
    is_counter = distinct_fraction > 0.9 or (distinct_fraction >= 0.5 and np.mean(np.diff(values) == 1) > 0.9)
    is_serial = SERIAL_NAME.search(name) and distinct_fraction > 0.9
    return bool(is_serial or (is_consecutive and (is_counter or INDEX_NAME.fullmatch(name))))


def _find_exclusion_reason(name: str, words: Words, is_kept: bool) -> str | None:
    """Why a column of words is no input. With `is_kept` it never counts as ids or free text."""
    levels, filled_count = words.levels, (words.codes >= 0).sum()
    if not filled_count:
        return "empty"
    if np.mean([bool(DATE.fullmatch(level.lower())) for level in levels[:200]]) > 0.8:
        return "dates"
    if len(levels) == 1 and filled_count == len(words.codes):
        return "the same in every row"
    if is_kept:
        return None
    if COMMENT_NAME.search(name):
        return "free text"
    if len(levels) > max(5, filled_count / 2):
        return "free text" if np.mean([level.count(" ") for level in levels]) >= 2 else "id-like"
    return f"over {MAX_CATEGORY_COUNT} categories" if len(levels) > MAX_CATEGORY_COUNT else None
