"""`load`: a built-in data set by its name, or the user's own from any source."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nlib._utils.validation import validate_choice
from nlib.datasets import arrays
from nlib.datasets.builtin import BUILTIN_NAMES, load_builtin
from nlib.datasets.dataset import Dataset
from nlib.datasets.limits import MAX_CLASS_COUNT
from nlib.datasets.tabular.options import TableOptions
from nlib.datasets.targets import TASKS, AmbiguousTaskError, encode_target, is_categorical
from nlib.exceptions import InvalidDataError, InvalidParameterError

if TYPE_CHECKING:
    import torch

# A data set, a built-in one's name, a file, a DataFrame, (X, y) or a torchvision data set.
type DataSource = Dataset | str | os.PathLike[str] | pd.DataFrame | tuple[Any, Any] | torch.utils.data.Dataset

TARGET_COLUMN = "(target)"  # the column that y becomes beside a DataFrame X


def load(
    source: DataSource,
    target: str | int | None = None,
    *,
    test: DataSource | None = None,
    groups: ArrayLike | None = None,
    drop: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    categorical: str | Sequence[str] = (),
    task: str = "auto",
    missing: str | Sequence[str] | None = None,
    merge_spellings: bool | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Dataset:
    """Load `source`: a built-in name, a file or DataFrame with a `target` column, (X, y) or a torchvision data set.

    test: a second source of the same kind. Without one, each repeat holds out its own rows.
    groups: a column, or a value for each row. Rows of one group, such as a patient, stay on one side of every split.
    drop, keep: columns to leave out; and to use, though they look like ids or free text.
    categorical: columns to read as categories, though they hold numbers.
    task: "classification" or "regression", where the target leaves doubt.
    missing: the words that mark an empty cell among labels and categories, in place of "NA", "?" and the like.
    merge_spellings: whether "Cat" and "cat" are one value. By default they are, where letter case has no meaning.
    header: False for a file without column names; columns are then numbered from 1. True if the names look like data.
    decimal, encoding, sheet: for a file that does not make them clear.

    `.notes` says what was left out or merged. X is [rows, inputs], dense or sparse, or for images
    [rows, height, width(, channels)] of uint8.

    >>> load("dna")
    <dna: 3,186 rows, 180 inputs, 3 classes>
    """
    options = TableOptions(
        target=target,
        groups=groups,
        drop=_convert_to_tuple(drop),
        keep=_convert_to_tuple(keep),
        categorical=_convert_to_tuple(categorical),
        task=validate_choice("task", task, TASKS),
        missing=None if missing is None else tuple(map(str, _convert_to_tuple(missing))),
        merge_spellings=_validate_flag("merge_spellings", merge_spellings),
        header=_validate_flag("header", header),
        decimal=None if decimal is None else validate_choice("decimal", decimal, (".", ",")),
        encoding=encoding,
        sheet=sheet,
    )
    if isinstance(source, Dataset) or (isinstance(source, str) and source.lower() in BUILTIN_NAMES):
        names = options.list_non_default("target", "groups", "task")
        if test is not None:
            names.append("test")
        if names:
            raise InvalidParameterError(f"{', '.join(names)}: not applicable to a Dataset or a built-in data set")
        return source if isinstance(source, Dataset) else load_builtin(source.lower())

    sources = list(map(_resolve_path, [source] if test is None else [source, test]))
    name = _get_dataset_name(sources[0])
    if _is_table(sources[0]) != _is_table(sources[-1]):
        raise InvalidParameterError("source and test must both be tables, or both be arrays")
    if not _is_table(sources[0]):
        if target is not None and not isinstance(sources[0], Path):
            raise InvalidParameterError(f"target={target!r} names a column, so it goes with a file or a DataFrame only")
        train, *test_pairs = (pair for array_source in sources for pair in arrays.read_pairs(array_source, target))
        pairs = [train, *test_pairs[-1:]]  # `test` overrides a test set within `source`
        if task == "auto" and is_categorical(train[1]):
            options = replace(options, task="classification")
        if not isinstance(train[0], pd.DataFrame):
            return _load_arrays(name, pairs, options)
        if not isinstance(pairs[-1][0], pd.DataFrame):
            raise InvalidParameterError("X is a DataFrame, so the X in test must be one too")
        sources = [x.assign(**{TARGET_COLUMN: arrays.convert_targets(y, len(x))}) for x, y in pairs]
        options = replace(options, target=TARGET_COLUMN)
    from nlib.datasets.table_assembly import load_tables  # imports pyarrow, which arrays do not need

    return load_tables(name, sources, options)


def load_labelled(source: DataSource) -> Dataset:
    """Load `source` for a function that takes classes only, so that an ambiguous target is read as classes."""
    try:
        return load(source)
    except AmbiguousTaskError:
        return load(source, task="classification")


def validate_class_count(data: Dataset) -> None:
    """Raise unless `data` has from 2 to MAX_CLASS_COUNT classes."""
    if not data.classes:
        raise InvalidDataError(
            f"label noise needs classes, but the target of {data.name} is continuous; "
            "if its numbers are classes, set the task to classification"
        )
    if not 2 <= len(data.classes) <= MAX_CLASS_COUNT:
        raise InvalidDataError(
            f"label noise needs 2 to {MAX_CLASS_COUNT:,} classes; the target of {data.name} has {len(data.classes):,}"
        )


def _load_arrays(name: str, pairs: list[arrays.InputTargetPair], options: TableOptions) -> Dataset:
    """Build the data set `name` from `pairs`: the training pair, and optionally the test pair."""
    names = options.list_non_default()
    if options.group_column is not None:
        names.append("groups as a column name")
    if names:
        raise InvalidParameterError(f"{', '.join(names)}: only for a table, and {name} holds arrays")
    inputs = [arrays.convert_inputs(x) for x, _ in pairs]
    targets = [arrays.convert_targets(y, len(x)) for x, (_, y) in zip(inputs, pairs, strict=True)]
    if len({(x.shape[1], x.dtype, y.dtype.kind in "biuf") for x, y in zip(inputs, targets, strict=True)}) > 1:
        raise InvalidDataError("the inputs or labels of test differ in shape or dtype from those of source")
    x, row_count = inputs[0], len(inputs[0])
    # Images come with classes, whose numbering often puts similar ones side by side.
    all_inputs = None if x.dtype == np.uint8 else np.concatenate(inputs) if len(inputs) > 1 else x
    codes, classes = encode_target(np.concatenate(targets), options.task, all_inputs)
    data = Dataset(
        name, x, codes[:row_count], tuple(classes.tolist()), names=tuple(map(str, classes)),
        groups=None if options.groups is None else arrays.encode_groups(options.groups, row_count),
        source_rows=np.arange(row_count), sample_shape=shape[1:] if len(shape := np.shape(pairs[0][0])) > 2 else (),
    )  # fmt: skip
    if len(inputs) == 1:
        return data
    return replace(data, x_test=inputs[1], y_test=codes[row_count:], source_rows_test=np.arange(len(inputs[1])))


def _resolve_path(source: Any) -> Any:
    """Return a file name as the Path of an existing file, and any other `source` unchanged."""
    if not isinstance(source, str | os.PathLike):
        return source
    if not (file := Path(source).expanduser()).is_file():
        hint = "" if file.suffix else f"; a built-in data set must be one of {', '.join(map(repr, BUILTIN_NAMES))}"
        raise InvalidParameterError(f"there is no file {str(source)!r}{hint}")
    return file


def _get_dataset_name(source: object) -> str:
    return source.stem.removesuffix(".csv").removesuffix(".tsv") if isinstance(source, Path) else "table"


def _is_table(source: object) -> bool:
    return isinstance(source, pd.DataFrame) or (isinstance(source, Path) and source.suffix.lower() != ".npz")


def _convert_to_tuple(values: object) -> tuple[object, ...]:
    return tuple(values) if isinstance(values, Iterable) and not isinstance(values, str) else (values,)


def _validate_flag(name: str, value: object) -> bool | None:
    if value is not None and not isinstance(value, bool):
        raise InvalidParameterError(f"{name} must be True, False or None; got {value!r}")
    return value
