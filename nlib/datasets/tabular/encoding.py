"""A table's inputs under a schema: a number as it is, a category as a column of 0 and 1."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from nlib.datasets.limits import validate_shape
from nlib.datasets.tabular.cells import (
    FRACTION,
    fold_word,
    is_case_significant,
    normalize_cell,
    parse_words,
    strip_zero_fraction,
)
from nlib.datasets.tabular.numeric import parse_numbers, validate_numbers
from nlib.datasets.tabular.schema import CellFormat, Column, Schema
from nlib.datasets.tabular.source import SourceTable, find_column, format_values

BOOLEANS = {"true": 1.0, "false": 0.0}


class EncodedInputs(NamedTuple):
    """The result of `encode_inputs`."""

    x: np.ndarray  # [row_count, input_count], with NaN where a value is unknown
    notes: list[str]  # on spellings that were matched, and words that were read as empty cells
    problems: list[str]  # on categories that the schema lacks


def encode_inputs(
    schema: Schema, table: SourceTable, parsed_values: dict[str, np.ndarray] | None = None
) -> EncodedInputs:
    """Encode the columns of `table` as the inputs that `schema` defines.

    `parsed_values` holds numeric columns that are parsed already. Each is removed once used, to free its memory.
    """
    frame, start, input_count = table.frame, 0, len(schema.input_columns)
    cell_format = schema.cell_format._replace(decimal_mark=table.decimal_mark or schema.cell_format.decimal_mark)
    validate_shape("the encoded table", len(frame), input_count)
    encoded = EncodedInputs(np.empty((len(frame), input_count)), [], [])
    for column in schema.columns:
        cells = frame[column.name if column.name in frame else find_column(column.name, frame.columns)]
        block = encoded.x[:, start : (start := start + len(column.input_names))]
        if column.levels:
            block[:] = _encode_categories(column, cells, cell_format, encoded)
        elif parsed_values and column.name in parsed_values:
            block[:, 0] = parsed_values.pop(column.name)
        else:
            # If the column had a mark of its own in training, and this table shows the other, neither is certain.
            marks = {column.decimal_mark, table.decimal_mark} - {None}
            mark = None if len(marks) > 1 else column.decimal_mark or cell_format.decimal_mark
            block[:, 0] = _encode_numbers(cells, cell_format._replace(decimal_mark=mark), encoded)
    return encoded


def _encode_numbers(cells: pd.Series, cell_format: CellFormat, encoded: EncodedInputs) -> np.ndarray:
    numbers = parse_numbers(cells, cell_format)
    if numbers.is_word.any():  # a DataFrame's booleans are numbers, and a file spells them as words
        words = parse_words(cells, cell_format)
        if set(map(fold_word, words.levels)) <= BOOLEANS.keys():
            return np.array([*(BOOLEANS[fold_word(level)] for level in words.levels), np.nan])[words.codes]
    if numbers.markers:
        encoded.notes.append(f"Read {format_values(numbers.markers)} as an empty cell in {cells.name!r}.")
    return validate_numbers(cells, numbers)


def _encode_categories(column: Column, cells: pd.Series, cell_format: CellFormat, encoded: EncodedInputs) -> np.ndarray:
    levels = [*column.levels, *([] if column.base_level is None else [column.base_level])]
    # The schema alone decides which words are one, and which mark an empty cell, whatever else these cells hold.
    words = parse_words(cells, cell_format._replace(missing=(), merge_spellings=False))
    indices = _match_levels(words.levels, levels, cell_format, pd.api.types.is_numeric_dtype(cells))
    codes = np.append(indices, -1)[words.codes]

    pairs = [(word, levels[index]) for word, index in zip(words.levels, indices, strict=True) if index >= 0]
    if respelled := "; ".join(f"{word!r} = {level!r}" for word, level in pairs if word.strip() != level):
        encoded.notes.append(f"In {column.name}, matched to the training spelling: {respelled}.")
    if unmatched := [word for word, index in zip(words.levels, indices, strict=True) if index < 0]:
        unmatched_count = ((codes < 0) & (words.codes >= 0)).sum()
        encoded.problems.append(
            f"In {column.name}, {unmatched_count:,} of {len(cells):,} cells match no training category, "
            f"and count as empty: {format_values(unmatched)}."
        )
    indicators = codes[:, None] == np.arange(len(column.levels))
    # With a single indicator, 0 would claim the other category.
    return indicators if column.base_level is None else np.where(codes[:, None] < 0, np.nan, indicators)


def _match_levels(words: list[str], levels: list[str], cell_format: CellFormat, are_numbers: bool) -> list[int]:
    """For each word, the index of the level that it spells, or -1. A key that several levels share matches none."""
    key_functions: list[Callable[[str], object]] = [str]
    if cell_format.merge_spellings is not False:
        key_functions.append(normalize_cell)
        if not any(map(FRACTION.fullmatch, levels)):
            key_functions.append(strip_zero_fraction)
        spellings = defaultdict(list)
        for level in levels:
            spellings[fold_word(level)].append(level)
        if not is_case_significant(spellings.values()):
            key_functions.append(fold_word)
    if are_numbers:  # pandas has read the code 01 as the number 1
        key_functions.append(lambda word: pd.to_numeric(word, errors="coerce"))

    indices = np.full(len(words), -1)
    for get_key in key_functions:
        keys = pd.Series(list(map(get_key, levels))).dropna().drop_duplicates(keep=False)
        index_by_key = dict(zip(keys, keys.index, strict=True))
        for word_index in np.flatnonzero(indices < 0):
            indices[word_index] = index_by_key.get(get_key(words[word_index]), -1)
    return indices.tolist()
