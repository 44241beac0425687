"""The numbers in a column, whatever their decimal mark, thousands mark, currency sign or percent sign."""

from collections.abc import Iterable
from numbers import Number
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nlib.datasets.duplicates import MAX_DISCRETE_VALUES
from nlib.datasets.tabular.cells import MISSING_MARKERS, format_cell, normalize_cell
from nlib.datasets.tabular.schema import CellFormat
from nlib.exceptions import InvalidDataError

PLACEHOLDERS = ("-", "--", "–", "—", ".", "none", "missing", "unknown", "\\n")  # empty among numbers, words elsewhere
MARKERS = pa.array(
    sorted(
        {"", "NaN", *(style(word) for word in MISSING_MARKERS + PLACEHOLDERS for style in (str, str.upper, str.title))}
    )
)
REWRITES = {
    r"\p{Zs}": " ",
    "−": "-",
    r"^\((.*)\)$": r"-\1",
    r"^([-+]?)[$€£¥] ?| ?[$€£¥]$": r"\1",
    r" ?%$": "e-2",
}
THOUSANDS_MARKS = {".": "[, '’]", ",": "[. '’]"}  # by decimal mark  # noqa: RUF001


class Numbers(NamedTuple):
    """A column as numbers."""

    values: np.ndarray  # [row_count]: float64, with NaN where a cell is empty or holds a word
    is_word: np.ndarray  # [row_count]
    is_ambiguous: np.ndarray  # [row_count]: the value depends on a decimal mark that nothing settles
    markers: list[str]  # the words that were read as empty cells
    decimal_mark: str | None = None  # if the cells show another than the table's

    @property
    def is_numeric(self) -> bool:
        """Whether the column is meant as numbers. A few words among measurements are errors, and not categories."""
        present = self.values[~np.isnan(self.values)]
        if not (word_count := self.is_word.sum()) or not len(present):
            return len(present) > 0
        word_fraction = word_count / (word_count + len(present))
        has_fractions = bool((present != present.round()).any())
        return word_fraction < 0.5 and (
            has_fractions or (word_fraction < 0.1 and len(np.unique(present)) > MAX_DISCRETE_VALUES)
        )


def parse_numbers(column: pd.Series, cell_format: CellFormat) -> Numbers:
    """Parse `column` under `cell_format`. Cells that are not numbers are flagged, and raise no error."""
    numbers = _parse_cells(column, cell_format)
    if cell_format.missing:  # a number such as -999 marks an empty cell however it is spelt
        sentinels = pd.to_numeric(list(cell_format.missing), errors="coerce")
        if (is_missing := np.isin(numbers.values, sentinels)).any():
            markers = [*numbers.markers, *map(format_cell, np.unique(numbers.values[is_missing]))]
            return numbers._replace(values=np.where(is_missing, np.nan, numbers.values), markers=markers)
    return numbers


def _parse_cells(column: pd.Series, cell_format: CellFormat) -> Numbers:
    all_false, markers = np.zeros(len(column), bool), list[str]()
    if pd.api.types.is_numeric_dtype(column):
        return Numbers(column.to_numpy(np.float64, na_value=np.nan), all_false, all_false, markers)
    text, decimal_mark = _convert_to_text(column), cell_format.decimal_mark
    if (values := _cast_plain_numbers(text, decimal_mark)) is not None:
        return Numbers(values, all_false, all_false, markers)

    text = pc.utf8_trim_whitespace(text)
    is_marker = pc.is_in(text, pa.concat_arrays([MARKERS, pa.array(cell_format.missing or (), pa.string())]))
    markers = sorted(filter(None, text.filter(is_marker).unique().to_pylist()))
    text = pc.if_else(is_marker, None, text)
    if (values := _cast_plain_numbers(text, decimal_mark)) is not None:
        return Numbers(values, all_false, all_false, markers)

    distinct = text.drop_null().unique()
    codes = np.asarray(pc.index_in(text, distinct).fill_null(-1))
    with_point, with_comma = (np.append(values, np.nan)[codes] for values in _parse_with_both_marks(distinct))
    if not isinstance(column.dtype, pd.StringDtype | pd.ArrowDtype):  # a cell that is a number has one reading
        is_number = np.array([isinstance(cell, Number) for cell in column.tolist()], bool)
        with_point[is_number] = with_comma[is_number] = np.where(codes < 0, np.nan, column.astype(object))[is_number]
    decimal_mark = _infer_mark(with_point, with_comma) or decimal_mark
    preferred, other = (with_comma, with_point) if decimal_mark == "," else (with_point, with_comma)
    values = np.where(np.isnan(preferred), other, preferred)
    is_ambiguous = all_false if decimal_mark else (with_point < with_comma) | (with_point > with_comma)
    column_mark = None if decimal_mark == cell_format.decimal_mark else decimal_mark
    return Numbers(values, np.isnan(values) & (codes >= 0), is_ambiguous, markers, column_mark)


def validate_numbers(column: pd.Series, numbers: Numbers, advice: str = "") -> np.ndarray:
    """Return the values of `numbers`, or raise for the first invalid cell of `column`.

    `advice` is appended to the message for a cell that holds a word.
    """
    for mask, problem in (
        (numbers.is_word, f" among numbers; correct that cell, or list it as missing (--missing){advice}"),
        (numbers.is_ambiguous, ", which has two readings; set the decimal mark (--decimal . or ,)"),
        (np.isinf(numbers.values), ", which is not a finite number"),
    ):
        if mask.any():
            cell = normalize_cell(column.iloc[mask.argmax()])
            raise InvalidDataError(
                f"column {column.name!r}, row {column.index[mask.argmax()]}, holds {cell!r}{problem}"
            )
    return numbers.values


def detect_decimal_mark(cells: Iterable[object], default: str | None = None) -> str | None:
    """Return the mark that the strings among `cells` show, or else `default`; None if a comma is ambiguous."""
    text = pa.array([cell.strip() for cell in cells if isinstance(cell, str)], pa.string())
    with_point, with_comma = _parse_with_both_marks(text)
    is_ambiguous = (~np.isnan(with_comma) & np.asarray(pc.match_substring(text, ","))).any()
    return _infer_mark(with_point, with_comma) or (None if is_ambiguous else default)


def find_numbers(cells: Iterable[object]) -> np.ndarray:
    """Return a boolean mask of the `cells` that are numbers under either decimal mark."""
    with_point, with_comma = _parse_with_both_marks(pa.array(list(map(normalize_cell, cells)), pa.string()))
    return ~np.isnan(with_point) | ~np.isnan(with_comma)


def _convert_to_text(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    if isinstance(column.dtype, pd.StringDtype | pd.ArrowDtype):
        try:
            return pa.array(column).cast(pa.string())
        except pa.ArrowException as error:
            raise InvalidDataError(f"column {column.name!r} holds neither text nor numbers: {error}") from None
    return pa.array(list(map(format_cell, column.tolist())), pa.string())


def _cast_plain_numbers(text: pa.Array | pa.ChunkedArray, decimal_mark: str | None) -> np.ndarray | None:
    """The fast path, by a factor of ten. None unless every cell is null or a number without further symbols."""
    try:
        for cells in (text[:100], text):  # a failing cast is slow, and usually fails early
            if decimal_mark is None and pc.any(pc.match_substring(cells, ".")).as_py():
                return None
            values = _cast_to_float(_swap_marks(cells) if decimal_mark == "," else cells)
    except pa.ArrowInvalid:
        return None
    return values if np.isnan(values).sum() == text.null_count else None  # Arrow also reads the word NaN


def _swap_marks(text: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    """Exchange commas and points in the raw bytes, which is several times as fast as replacing them cell by cell."""
    chunks = []
    for chunk in getattr(text, "chunks", [text]):
        validity, offsets, content = chunk.buffers()
        swapped = pa.py_buffer(bytes(content or b"").translate(bytes.maketrans(b",.", b".,")))
        chunks.append(pa.Array.from_buffers(chunk.type, len(chunk), [validity, offsets, swapped], offset=chunk.offset))
    return pa.chunked_array(chunks, text.type)


def _cast_to_float(text: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return np.asarray(text.cast(pa.float64()))


def _parse_with_both_marks(text: pa.Array) -> list[np.ndarray]:
    """Each cell's value with a decimal point, and with a decimal comma; NaN where that mark does not fit."""
    has_wide_digits = pc.match_substring_regex(text, r"[\x{ff10}-\x{ff19}]")
    text = pc.utf8_lower(pc.if_else(has_wide_digits, pc.utf8_normalize(text, "NFKC"), text))
    for pattern, replacement in REWRITES.items():
        text = pc.replace_substring_regex(text, pattern, replacement)
    readings = []
    for mark, thousands_mark in THOUSANDS_MARKS.items():
        digits = rf"([1-9]\d{{0,2}}({thousands_mark}\d{{3}})+|\d+)(\{mark}\d*)?|\{mark}\d+"
        is_number = pc.match_substring_regex(text, rf"^[-+]?(({digits})(e[-+]?\d+)?|inf(inity)?)$")
        plain = pc.replace_substring_regex(pc.if_else(is_number, text, None), thousands_mark, "")
        readings.append(_cast_to_float(pc.replace_substring(plain, mark, ".")))
    return readings


def _infer_mark(with_point: np.ndarray, with_comma: np.ndarray) -> str | None:
    """The mark of the cells that have one reading only, if they agree."""
    needs_point = (np.isnan(with_comma) & ~np.isnan(with_point)).any()
    needs_comma = (np.isnan(with_point) & ~np.isnan(with_comma)).any()
    return None if needs_point == needs_comma else "." if needs_point else ","
