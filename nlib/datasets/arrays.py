"""Sources that hold arrays and no table: (X, y), NPZ files and torchvision data sets."""

import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nlib.datasets.errors import convert_read_errors
from nlib.datasets.limits import validate_byte_count, validate_shape
from nlib.exceptions import InvalidDataError, InvalidParameterError

InputTargetPair = tuple[Any, Any]  # (X, y) as the user passed them: arrays, lists, pandas objects or a sparse X


def read_pairs(source: object, target: str | int | None) -> list[InputTargetPair]:
    """Return the training pair of `source`, and its test pair if it has one. `target` names an NPZ file's y."""
    if isinstance(source, Path):
        return _read_npz(source, target)
    if isinstance(source, tuple | list) and len(source) == 2:
        return [(source[0], source[1])]
    is_indexable = hasattr(source, "__len__") and hasattr(source, "__getitem__")
    if not is_indexable or isinstance(source, np.ndarray | pd.Series | Mapping):
        raise InvalidParameterError(
            f"source must be a name, a file, a DataFrame, (X, y) or a data set; got a {type(source).__name__}"
        )
    return [_read_items(source)]


def convert_inputs(x: Any) -> np.ndarray:
    """Return a copy of the array-like or sparse `x` with shape [row_count, input_count].

    Its dtype is uint8 if `x` holds images, and otherwise float64, with NaN for a missing value.
    """
    if hasattr(x, "toarray"):  # a SciPy sparse matrix, validated before it is expanded
        validate_shape("X", x.shape[0], x.shape[-1])
        x = x.toarray()
    x = _convert_to_array("X", x)
    if x.ndim < 2 or x.size == 0:
        raise InvalidDataError(f"X must be [rows, inputs], with at least one of each; got shape {x.shape}")
    validate_shape("X", len(x), x[0].size)
    if x.dtype == object:
        x = np.where(pd.isna(x), np.nan, x)
    dtype = np.uint8 if x.ndim > 2 and x.dtype == np.uint8 else np.float64
    try:
        x = np.array(x.reshape(len(x), -1), dtype=dtype, order="C")
    except (TypeError, ValueError) as error:
        raise InvalidDataError(f"X must hold numbers, or be a DataFrame: {error}") from None
    if np.isinf(x).any():
        row, column = np.argwhere(np.isinf(x))[0]
        raise InvalidDataError(f"X has an infinite value in row {row}, column {column} (counting from 0)")
    return x


def convert_targets(y: ArrayLike, row_count: int) -> np.ndarray:
    """Return `y` as an array of shape [row_count]."""
    targets = _convert_to_array("y", y)
    # From a list, NumPy turns the numbers among strings into strings, and NaN into the label "nan".
    if isinstance(y, list | tuple) and targets.dtype.kind == "U":
        targets = np.array(y, object)
    if targets.shape not in ((row_count,), (row_count, 1)):
        raise InvalidDataError(
            f"y must hold one target for each of the {row_count} rows of X; got shape {targets.shape}"
        )
    return targets.ravel()


def encode_groups(groups: ArrayLike, row_count: int) -> np.ndarray:
    """Return a group index for each value of `groups` [row_count], numbered by first appearance."""
    if (shape := _convert_to_array("groups", groups).shape) != (row_count,):
        raise InvalidParameterError(f"groups must hold one value for each of the {row_count} rows; got shape {shape}")
    indices = pd.factorize(pd.Series(groups))[0]
    if (indices < 0).any():
        raise InvalidDataError(f"groups has no value for row {indices.argmin()} (counting from 0)")
    return indices


@contextmanager
def open_npz(file: Path) -> Iterator[Mapping[str, np.ndarray]]:
    """Yield the arrays of `file` by name. Each is read on access, and never unpickled."""
    with convert_read_errors(file.name, "an NPZ file without pickled objects"), file.open("rb") as stream:
        with zipfile.ZipFile(stream) as archive:
            validate_byte_count(file.name, sum(entry.file_size for entry in archive.infolist()))
        stream.seek(0)
        yield np.load(stream, allow_pickle=False)


def _convert_to_array(name: str, values: ArrayLike) -> np.ndarray:
    try:
        return np.asarray(values)
    except ValueError as error:
        raise InvalidDataError(f"the rows of {name} must have equal lengths: {error}") from None


def _read_npz(file: Path, target: str | int | None) -> list[InputTargetPair]:
    """Return (X, y) or (x_train, y_train), and (x_test, y_test) if `file` has them. `target` may name another y."""
    with open_npz(file) as arrays:
        names, y_name = {name.lower(): name for name in arrays}, str(target or "y").lower().removesuffix("_train")

        def read_pair(suffix: str) -> InputTargetPair | None:
            if f"x{suffix}" not in names or y_name + suffix not in names:
                return None
            return arrays[names[f"x{suffix}"]], arrays[names[y_name + suffix]]

        if not (train := read_pair("") or read_pair("_train")):
            raise InvalidDataError(f"{file.name} must hold arrays X and {target or 'y'}; it has {', '.join(arrays)}")
        return [train, test] if (test := read_pair("_test")) else [train]


def _read_items(source: Any) -> InputTargetPair:
    """Stack the (image, label) items of `source`. Its `classes`, if it has any, replace the label indices."""
    if not len(source):
        raise InvalidDataError("the data set is empty")
    first_image, _ = _read_item(source, 0)
    validate_shape("the data set", len(source), prod(first_image.shape))
    x, y = np.empty((len(source), *first_image.shape), first_image.dtype), []
    for index in range(len(source)):
        image, label = _read_item(source, index)
        if image.shape != first_image.shape:
            raise InvalidDataError(
                f"item {index} has shape {image.shape} and item 0 {first_image.shape}; add a Resize transform"
            )
        x[index] = image
        y.append(label)
    has_class_names = hasattr(source, "classes") and not getattr(source, "target_transform", None)
    return x, np.array(source.classes)[y] if has_class_names else np.array(y)


def _read_item(source: Any, index: int) -> tuple[np.ndarray, Any]:
    item = source[index]
    try:
        image, label = item
        return np.asarray(image), np.asarray(label).item()
    except (TypeError, ValueError) as error:
        raise InvalidDataError(f"item {index} of source must be a pair of inputs and one label: {error}") from None
