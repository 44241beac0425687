"""A `Dataset` from a training table and perhaps a test table, with notes on all that was not used as written."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from nlib.datasets.arrays import encode_groups
from nlib.datasets.dataset import Dataset
from nlib.datasets.tabular.cells import parse_words
from nlib.datasets.tabular.encoding import encode_inputs
from nlib.datasets.tabular.inference import SchemaBuilder
from nlib.datasets.tabular.labels import Target, parse_target
from nlib.datasets.tabular.options import TableOptions
from nlib.datasets.tabular.reading import read_table
from nlib.datasets.tabular.rows import exclude_layout_rows
from nlib.datasets.tabular.schema import CellFormat
from nlib.datasets.tabular.source import SourceTable, describe_spellings, find_column, format_values
from nlib.exceptions import InvalidDataError, InvalidParameterError

TEST_PREFIX = "Test set: "


def load_tables(name: str, sources: Sequence[Path | pd.DataFrame], options: TableOptions) -> Dataset:
    """Build the data set `name`. The first of `sources` decides the schema, and a second is the test set."""
    if options.target is None:
        raise InvalidParameterError("a table needs a target: the name of the column to predict")
    tables = [_read_samples(sources[0], options)]
    for source in sources[1:]:
        with _prefix_errors(TEST_PREFIX):
            tables.append(_read_samples(source, options, tables[0].frame))
    train = tables[0]
    target_name = find_column(options.target, train.frame.columns)
    group_name = None if options.group_column is None else find_column(options.group_column, train.frame.columns)
    if group_name == target_name:
        raise InvalidParameterError(f"groups={target_name!r} names the target column; choose another column")
    groups, group_notes = _read_groups(tables, options)
    targets, target = _read_target(tables, options)
    for table in tables:
        table.drop_excluded_rows()

    builder = _infer_schema(train, target_name, group_name, options)
    schema = builder.build_schema(is_positional=options.header is False and not train.is_typed)
    schema = replace(schema, source_names=tuple(train.frame.columns))
    notes = train.list_notes() + builder.list_notes() + target.notes + group_notes
    if not schema.columns:
        raise InvalidDataError(" ".join([f"no column of {name} can be an input.", *notes]))
    x = encode_inputs(schema, train, builder.numeric_values).x
    if empty_count := int(np.isnan(x).sum()):
        notes.append(
            f"Empty cells among the numbers: {empty_count:,}. Each gets its column's mean over the training rows."
        )
    if options.groups is None and builder.group_candidates:
        notes.append(
            f"Values repeat in {format_values(builder.group_candidates)}. If rows that share one are related, pass "
            "that column as groups (--groups); otherwise they fall on both sides of a split, and flatter the results."
        )
    row_groups = [
        None if indices is None else indices.loc[table.frame.index].to_numpy()
        for indices, table in zip(groups, tables, strict=True)
    ]
    data = Dataset(
        name, x, targets[0], target.classes, names=target.names, schema=schema, target=target_name,
        groups=row_groups[0], source_rows=train.frame.index.to_numpy(), excluded_rows=train.excluded_rows,
        source_cells=train.frame if train.is_file else train.frame.copy(),
    )  # fmt: skip
    for test in tables[1:]:
        with _prefix_errors(TEST_PREFIX):
            encoded = encode_inputs(schema, test)
        test_notes = test.list_notes() + encoded.notes + encoded.problems + _describe_extra_columns(train, test)
        notes += [TEST_PREFIX + note for note in test_notes]
        if target.classes and len(test_only := np.setdiff1d(targets[1], targets[0])):
            notes.append(f"Only in the test set, so never learnt: {', '.join(target.names[n] for n in test_only)}.")
        rows = test.frame.index.to_numpy()
        data = replace(data, x_test=encoded.x, y_test=targets[1], groups_test=row_groups[1], source_rows_test=rows)
        data = replace(data, source_cells_test=test.frame if test.is_file else test.frame.copy())
    return replace(data, notes=tuple(notes))


def _read_samples(
    source: Path | pd.DataFrame, options: TableOptions, training: pd.DataFrame | None = None
) -> SourceTable:
    table = read_table(source, options)
    exclude_layout_rows(table, find_column(options.target, table.frame.columns), training)
    return table


def _get_cell_format(table: SourceTable, options: TableOptions) -> CellFormat:
    return CellFormat(table.decimal_mark, options.missing, options.merge_spellings)


def _get_used_cells(table: SourceTable, name: object) -> pd.Series:
    return table.frame[find_column(name, table.frame.columns)][table.get_used_mask()]


def _split_by_table(values: np.ndarray, columns: Sequence[pd.Series]) -> list[np.ndarray]:
    return np.split(values, np.cumsum(list(map(len, columns)))[:-1])


def _read_groups(tables: list[SourceTable], options: TableOptions) -> tuple[list[pd.Series | None], list[str]]:
    """For each table its group indices by row, if it has any, and notes. Rows without a group are excluded."""
    groups: list[pd.Series | None] = [None] * len(tables)
    if options.groups is None:
        return groups, []
    if options.group_column is None:
        groups[0] = pd.Series(encode_groups(options.groups, len(tables[0].frame)), tables[0].frame.index)
        return groups, []
    columns = [_get_used_cells(tables[0], options.group_column)]
    for table in tables[1:]:
        with _prefix_errors(TEST_PREFIX):
            columns.append(_get_used_cells(table, options.group_column))
    words = parse_words(pd.concat([column.astype(object) for column in columns]), _get_cell_format(tables[0], options))
    for index, codes in enumerate(_split_by_table(words.codes, columns)):
        tables[index].record_exclusion(columns[index].index[codes < 0], "no group")
        groups[index] = pd.Series(codes, columns[index].index)
    name = str(columns[0].name)
    note = f"{name} gives {len(words.levels):,} groups, each of which stays on one side of every split. It is no input."
    return groups, [note, *describe_spellings(name, words)]


def _read_target(tables: list[SourceTable], options: TableOptions) -> tuple[list[np.ndarray], Target]:
    """For each table the targets of its samples. Rows without a target are excluded."""
    columns = [_get_used_cells(table, options.target) for table in tables]
    formats = [_get_cell_format(table, options) for table in tables]
    formats[1:] = [test._replace(decimal_mark=test.decimal_mark or formats[0].decimal_mark) for test in formats[1:]]
    target, targets = parse_target(columns, formats, options.task, tables[0].is_typed), []
    for index, values in enumerate(_split_by_table(target.values, columns)):
        if (is_missing := np.isnan(values)).all():
            raise InvalidDataError(f"{TEST_PREFIX if index else ''}no row has a value for {columns[index].name!r}")
        tables[index].record_exclusion(columns[index].index[is_missing], "no target")
        targets.append(values[~is_missing].astype(np.int64 if target.classes else np.float64))
    return targets, target


def _infer_schema(table: SourceTable, target: str, group_name: str | None, options: TableOptions) -> SchemaBuilder:
    drop, keep, categorical = (
        {find_column(name, table.frame.columns) for name in names}
        for names in (options.drop, options.keep, options.categorical)
    )
    if target in drop | keep | categorical:
        raise InvalidParameterError(
            f"{target!r} is the target, and never an input; leave it out of drop, keep and categorical"
        )
    builder = SchemaBuilder(_get_cell_format(table, options), keep, categorical)
    for name, cells in table.frame.items():
        if name in drop:
            builder.exclude_column(cells, "as asked")
        elif name not in (target, group_name):
            # In a file, True and False are categories like yes and no, whether or not its format has booleans.
            is_boolean = table.is_file and pd.api.types.is_bool_dtype(cells)
            builder.add_column(cells.astype("category") if is_boolean else cells, name == table.frame.columns[0])
    return builder


def _describe_extra_columns(train: SourceTable, test: SourceTable) -> list[str]:
    training_names = {name.casefold() for name in train.frame.columns}
    extra_names = [name for name in test.frame.columns if name.casefold() not in training_names]
    return [f"Left out, not in the training table: {', '.join(extra_names)}."] if extra_names else []


@contextmanager
def _prefix_errors(prefix: str) -> Iterator[None]:
    try:
        yield
    except InvalidDataError as error:
        raise InvalidDataError(f"{prefix}{error}") from None
