"""The samples of a file to predict, read under the schema of the training table."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from nlib.datasets.arrays import convert_inputs, open_npz
from nlib.datasets.tabular.encoding import encode_inputs
from nlib.datasets.tabular.header import has_name
from nlib.datasets.tabular.numeric import find_numbers
from nlib.datasets.tabular.options import TableOptions
from nlib.datasets.tabular.reading import read_table
from nlib.datasets.tabular.rows import exclude_layout_rows
from nlib.datasets.tabular.schema import Schema
from nlib.datasets.tabular.source import SourceTable, find_column, format_values
from nlib.exceptions import InvalidDataError, InvalidParameterError

INPUT_ARRAY_NAMES = ("x", "x_test", "x_train")  # in an NPZ file, by priority


class PredictionInputs(NamedTuple):
    """The result of `read_prediction_inputs`."""

    x: np.ndarray  # [row_count, input_count]
    other_cells: pd.DataFrame  # the columns that are not inputs, indexed like Dataset.source_rows
    notes: list[str]  # on excluded rows, unseen categories and empty cells


def read_prediction_inputs(file: Path, schema: Schema, target: str, options: TableOptions) -> PredictionInputs:
    """Encode the rows of `file` under `schema`. The column `target` may be absent.

    `options` gives the header, decimal mark, encoding, sheet, and further missing-value markers.
    """
    if not file.is_file():
        raise InvalidParameterError(f"there is no file {str(file)!r}")
    if file.suffix.lower() == ".npz":
        return _read_array_inputs(file)
    if not schema.columns:
        raise InvalidDataError(f"the model was trained on arrays, so it needs an NPZ file with X; got {file.name}")
    names = [column.name for column in schema.columns]
    # The readers locate the sheet, separator and header by the target's name. An input's name serves as well.
    known_name = names[find_numbers(names).argmin()]
    header = False if schema.is_positional and options.header is None else options.header
    table = read_table(file, replace(options, target=known_name, header=header))
    if schema.is_positional or header is False:
        _name_columns_by_position(file.name, table, schema, target)
    _rename_input_columns(file.name, table, schema)
    levels = {column.name: pd.Series([*column.levels, column.base_level]) for column in schema.columns if column.levels}
    exclude_layout_rows(table, known_name, pd.DataFrame(levels))
    table.drop_excluded_rows()
    if table.frame.empty:
        raise InvalidDataError(" ".join([f"{file.name} has no data rows.", *table.list_notes()]))
    missing = (*(schema.cell_format.missing or ()), *(options.missing or ())) or schema.cell_format.missing
    encoded = encode_inputs(replace(schema, cell_format=schema.cell_format._replace(missing=missing)), table)
    notes = table.list_notes() + encoded.notes + encoded.problems
    if empty_names := [name for name in names if table.frame[name].isna().any()]:
        notes.append(f"Empty cells in {format_values(empty_names)}. A number gets the training rows' mean.")
    return PredictionInputs(encoded.x, table.frame.drop(columns=names), notes)


def _read_array_inputs(file: Path) -> PredictionInputs:
    with open_npz(file) as arrays:
        names = {name.lower(): name for name in arrays}
        if not (candidates := [names[name] for name in INPUT_ARRAY_NAMES if name in names]):
            raise InvalidDataError(f"{file.name} must hold an array X; it has {', '.join(arrays)}")
        x = convert_inputs(arrays[candidates[0]])
    notes = [f"Read the array {candidates[0]}, and not {' or '.join(candidates[1:])}."] if candidates[1:] else []
    return PredictionInputs(x, pd.DataFrame(index=range(len(x))), notes)


def _name_columns_by_position(file_name: str, table: SourceTable, schema: Schema, target: str) -> None:
    """Give `table` the column names of the training table, with or without `target`."""
    names, column_count = list(schema.source_names), table.frame.shape[1]
    if column_count == len(names) - 1:
        names.remove(target)
        table.notes.append(f"Read the columns by position, as the training table's without its target {target!r}.")
    if column_count != len(names):
        raise InvalidDataError(
            f"{file_name} has {column_count} columns, which are matched by position; it needs the training table's "
            f"{len(names)}, or {len(names) - 1} without the target"
        )
    table.frame = table.frame.set_axis(names, axis=1)


def _rename_input_columns(file_name: str, table: SourceTable, schema: Schema) -> None:
    """Spell the names of the input columns of `table` as `schema` does, or raise for one that is missing."""
    # Another column of the training table is no match, even if its name differs only in case.
    unknown_names, new_names = table.frame.columns.difference(schema.source_names), dict[str, str]()
    for name in (column.name for column in schema.columns):
        candidates = [other for other in unknown_names if other not in new_names]
        candidates += [name] if name in table.frame else []
        if name not in candidates and not has_name(candidates, name):
            raise InvalidDataError(
                f"{file_name} lacks the model's input column {name!r}; it has {format_values(list(table.frame), 12)}"
            )
        new_names[find_column(name, candidates)] = name
    table.frame = table.frame.rename(columns=new_names)
