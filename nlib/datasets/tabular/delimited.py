"""A delimited text file as a table of strings. No cell gets a type here."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from nlib.datasets.errors import convert_read_errors
from nlib.datasets.limits import validate_shape
from nlib.datasets.tabular.header import SAMPLE_ROW_COUNT, Rows, count_filled_cells, create_table, find_header, has_name
from nlib.datasets.tabular.numeric import detect_decimal_mark, find_numbers
from nlib.datasets.tabular.options import TableOptions
from nlib.datasets.tabular.rows import COMMENT_REASON, SUMMARY
from nlib.datasets.tabular.source import SourceTable
from nlib.exceptions import InvalidDataError

SEPARATORS = "\t;|,"  # the first that fits wins, since a comma may also be a decimal mark
BLOCK_BYTES = 2**22  # fits in the CPU cache; also the maximum row length
STRING = pd.ArrowDtype(pa.string())


def parse_delimited(file_name: str, content: bytes, options: TableOptions) -> SourceTable:
    """Return the rows of `content`, which is UTF-8 with a line feed after each line, indexed by row number.

    `file_name` is used in error messages, and `options` gives the target, header and decimal mark.
    """
    separator = _detect_separator(content, None if options.header is False else options.target)
    content = _remove_padding(content, separator)
    sample = _read_sample(content, separator)
    header_index = find_header(file_name, sample, options)
    sample_body = [row for row in sample[header_index + 1 :] if count_filled_cells(row) > 1]
    names = _align_names(sample[header_index] if header_index >= 0 else [], sample_body, content, options.header)
    line_count = content.count(b"\n")
    validate_shape(file_name, line_count, len(names))

    with convert_read_errors(file_name, f"delimited text with rows of under {BLOCK_BYTES:,} bytes"):
        body, irregular_rows = _tokenize_rows(content, separator, len(names))
    has_line_breaks = len(body) + len(irregular_rows) != line_count
    line_numbers = _validate_quotes(file_name, content, separator, len(names)) if has_line_breaks else None
    padded_rows, comment_rows = {}, []
    last_row = body.index[body.notna().any(axis=1)].max() if irregular_rows else 0
    for number, cells in irregular_rows.items():
        if number <= header_index + 1:
            continue
        if (len(cells) > len(names) and not count_filled_cells(cells[len(names) :])) or not count_filled_cells(cells):
            padded_rows[number] = [cell.strip() or None for cell in (cells + [""] * len(names))[: len(names)]]
        elif len(cells) < len(names) and _is_comment(cells, len(names), number > last_row):
            comment_rows.append(number)
        else:
            line = line_numbers[number - 1] if line_numbers else number
            raise InvalidDataError(_describe_irregular_row(file_name, number, line, len(cells), len(names), separator))
    body = body.loc[header_index + 2 :]
    if padded_rows:
        body = pd.concat([body, pd.DataFrame(list(padded_rows.values()), list(padded_rows), dtype=STRING)]).sort_index()

    table = create_table(body, header_index, names)
    table.record_exclusion(comment_rows, COMMENT_REASON)
    cells = [cell for row in sample_body for cell in row[:1000]]
    if separator != "," and not detect_decimal_mark(cells) and (b"." in content or b"," in content):
        for _, column in body.items():  # the evidence may come later
            cells += column[column.str.contains("[.,]", na=False)].head(SAMPLE_ROW_COUNT).tolist()
    # Beside commas, an unquoted 1.234 is a fraction. Beside any other separator it may be a thousand.
    table.decimal_mark = options.decimal or detect_decimal_mark(cells, "." if separator == "," else None)
    return table


def _read_records(content: bytes, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _read_sample(content: bytes, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # a quote that never closes
        rows.extend(islice(_read_records(content, separator), SAMPLE_ROW_COUNT))
    return rows


def _detect_separator(content: bytes, target: str | int | None) -> str:
    def score_separator(separator: str) -> tuple[bool, bool, int]:
        """Whether most rows agree in width, whether it sets the target's name apart, and how many rows agree."""
        rows = [row for row in _read_sample(content, separator) if row]
        wide_rows = [row for row in rows if len(row) > 1]
        agreement = max(Counter(map(len, wide_rows)).values(), default=0)
        return 2 * agreement >= len(rows), any(has_name(row, target) for row in wide_rows), agreement

    scores = {separator: score_separator(separator) for separator in SEPARATORS + " "}
    best = max(SEPARATORS, key=lambda separator: scores[separator][1:])
    # Spaces also occur within cells, so they separate only where nothing else does.
    return " " if scores[" "][:2] > scores[best][:2] and scores[" "][1] >= scores[best][1] else best


def _remove_padding(content: bytes, separator: str) -> bytes:
    """Remove the spaces that Arrow would take for cells, or that would hide an opening quote from it."""
    delimiter = separator.encode()
    if separator == " " and any(padding in content for padding in (b"  ", b" \n", b"\n ")):
        return re.sub(rb'("[^"]*")|(?<![^\n ]) +| +(?=\n)', rb"\1", content)
    if b' "' in content and delimiter + b" " in content:
        return re.sub(rb'("[^"]*")|(?<![^\n' + re.escape(delimiter) + rb']) +(?=")', rb"\1", content)
    return content


def _align_names(header: list[str], sample_body: Rows, content: bytes, is_confirmed: bool | None) -> list[str]:
    """The header's names, padded or cut to the width of the rows where the difference loses nothing."""
    widths = Counter(map(len, sample_body))
    width = max(widths, key=lambda width: (widths[width], width == len(header)), default=len(header))
    rows = [row for row in sample_body if len(row) == width]
    if not header or not any(count_filled_cells(row[min(width, len(header)) :]) for row in (header, *rows)):
        return (header + [""] * width)[:width]  # separators at the ends of the lines
    # R's write.table gives its row names no heading, and by default quotes them.
    row_names = {row[0] for row in rows}
    if width == len(header) + 1 and len(row_names) == len(sample_body):
        is_quoted = f'\n"{rows[0][0]}"'.encode() in content
        is_numbered = len(rows) > 2 and any(row_names == {str(n + start) for n in range(len(rows))} for start in (0, 1))
        if is_confirmed or is_quoted or is_numbered:
            return ["", *header]
    return header


def _is_comment(cells: list[str], width: int, is_below_table: bool) -> bool:
    """Whether a short row is a comment, a total or a footer, and no sample that lacks cells or separators."""
    first_cell = cells[0].strip()
    has_other_separator = any(first_cell.count(separator) == width - 1 for separator in "\t;|")
    is_sample = find_numbers([first_cell])[0] or has_other_separator
    is_footer = is_below_table and len(cells) == 1 and not is_sample
    return bool(is_footer or SUMMARY.fullmatch(first_cell) or (first_cell.startswith("#") and len(cells) == 1))


def _tokenize_rows(content: bytes, separator: str, width: int) -> tuple[pd.DataFrame, dict[int, list[str]]]:
    """The rows of `width` cells, and all other rows, both by row number."""
    irregular_rows = {}

    def collect_row(row: arrow_csv.InvalidRow) -> str:
        irregular_rows[row.number] = row.text
        return "skip"

    names = list(map(str, range(width)))
    table = arrow_csv.read_csv(
        pa.BufferReader(content),
        # Arrow numbers the rows only when it reads with one thread.
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=BLOCK_BYTES),
        arrow_csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=collect_row
        ),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True, check_utf8=False
        ),
    )
    numbers = np.setdiff1d(np.arange(len(table) + len(irregular_rows)) + 1, list(irregular_rows), assume_unique=True)
    body = table.to_pandas(types_mapper=pd.ArrowDtype).set_axis(numbers).set_axis(range(width), axis=1)
    return body, {n: next(iter(_read_sample(text.encode(), separator)), []) for n, text in irregular_rows.items()}


def _validate_quotes(file_name: str, content: bytes, separator: str, width: int) -> list[int]:
    """Fail if a stray quote has joined several rows into one cell. Returns the first line of each row."""
    lines, line_numbers, spans = content.split(b"\n"), [1], []
    with suppress(csv.Error):
        for cells in _read_records(content, separator, strict=True):
            start = line_numbers[-1]
            line_numbers.append(start + 1 + sum(cell.count("\n") for cell in cells))
            if line_numbers[-1] > start + 1:
                spans.append(range(start, line_numbers[-1]))
    if line_numbers[-1] < len(lines):
        line = line_numbers[-1]
    elif (
        spans and width > 2 and all(lines[n - 1].count(separator.encode()) == width - 1 for span in spans for n in span)
    ):
        line = spans[0][0]  # every line of every such cell has the width of a row
    else:
        return line_numbers
    raise InvalidDataError(
        f"line {line:,} of {file_name} opens a quote that does not close within its cell, which would join rows; "
        'remove it, or put the cell in quotes and write the inner quote as ""'
    )


def _describe_irregular_row(file_name: str, row: int, line: int, cell_count: int, width: int, separator: str) -> str:
    comparison, advice = ("more", f"quote any {separator!r} within a cell or, for R's row names, set --header")
    if cell_count < width:
        comparison, advice = "fewer", f"an empty cell still needs its {separator!r}"
    location = f"row {row} (line {line}) of {file_name}"
    return f"{location} has {comparison} cells than its header, {cell_count} and not {width}; {advice}"
