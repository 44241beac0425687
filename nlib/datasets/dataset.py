"""`Dataset`: the inputs and targets that every study and selector receives, and the digests that identify them."""

from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from nlib._utils.hashing import compute_digest
from nlib._utils.validation import validate_integer
from nlib.datasets.duplicates import find_split_groups
from nlib.datasets.tabular.schema import Schema

ROW_ARRAYS = ("x", "y", "x_test", "y_test", "groups", "groups_test", "source_rows", "source_rows_test")


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Inputs and targets, read-only so that their digest stays valid. Create one with `nlib.load`."""

    name: str
    x: np.ndarray  # [row_count, input_count]: uint8 for images, float64 for tables, with NaN in empty cells
    y: np.ndarray  # [row_count]: indices into `classes`, or a continuous target
    classes: tuple[Any, ...]  # the labels as the source gave them; empty for a continuous target
    x_test: np.ndarray | None = None  # without a test set, each repeat holds out its own
    y_test: np.ndarray | None = None
    pairs: dict[int, int] = field(
        default_factory=dict
    )  # for flip noise: the class index that each class index flips to
    names: tuple[str, ...] = ()  # the display name of each class
    schema: Schema = field(default_factory=Schema)  # of a table: how its columns became inputs
    target: str = "target"
    notes: tuple[str, ...] = ()  # what was left out, merged or filled in
    groups: np.ndarray | None = None  # [row_count]: an index that related rows share, such as those of one patient
    groups_test: np.ndarray | None = None  # in the same numbering
    source_rows: np.ndarray | None = None  # [row_count]: the row number in a file, or the index in a DataFrame or array
    source_rows_test: np.ndarray | None = None
    excluded_rows: dict[str, np.ndarray] = field(default_factory=dict)  # by reason, in the numbering of source_rows
    source_cells: pd.DataFrame | None = None  # of a table: the training rows as written, indexed by source_rows
    sample_shape: tuple[int, ...] = ()  # of one sample as its source held it, if that had several axes
    source_cells_test: pd.DataFrame | None = None

    def __post_init__(self) -> None:
        for name in ROW_ARRAYS:
            if (array := getattr(self, name)) is not None:
                array.flags.writeable = False

    @property
    def has_images(self) -> bool:
        """Whether `x` holds pixel values from 0 to 255."""
        return self.x.dtype == np.uint8

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of a table's inputs."""
        return tuple(self.schema.input_names)

    @cached_property
    def split_groups(self) -> np.ndarray | None:
        """[row_count]: `groups` joined with the copies among the rows. None if all rows are independent."""
        return find_split_groups(self.x, self.groups)

    @cached_property
    def leaked_test_mask(self) -> np.ndarray:
        """[test_row_count]: whether a test row copies a training row or shares its group. Such a row is not scored."""
        if self.x_test is None:
            return np.zeros(0, bool)
        groups = None if self.groups is None or self.groups_test is None else np.r_[self.groups, self.groups_test]
        if (indices := find_split_groups(np.concatenate([self.x, self.x_test]), groups)) is None:
            return np.zeros(len(self.x_test), bool)
        return np.isin(indices[len(self.x) :], indices[: len(self.x)])

    @cached_property
    def train_digest(self) -> str:
        """Seeds the random generators. It excludes the test set, so that the test set affects no training."""
        indicators = self.schema.indicator_indices.tolist()  # they are scaled differently from numeric inputs
        return compute_digest(self.x, self.y, len(self.classes), *([indicators] if indicators else []))

    @cached_property
    def digest(self) -> str:
        """Identifies the content, and the groups and copies that constrain its splits."""
        values = [self.train_digest, self.x_test, self.y_test]
        if self.split_groups is not None:
            values += ["groups", self.split_groups.astype("<i8")]
        if self.leaked_test_mask.any():
            values += ["leaked", self.leaked_test_mask]
        return compute_digest(*values)

    def head(self, row_count: int | None) -> "Dataset":
        """Return the first `row_count` training rows, and as many test rows. None keeps all."""
        if row_count is None:
            return self
        arrays = {name: getattr(self, name) for name in (*ROW_ARRAYS, "source_cells", "source_cells_test")}
        row_count = validate_integer("row_count", row_count)
        return replace(self, **{name: array[:row_count] for name, array in arrays.items() if array is not None})

    def drop_source_cells(self) -> "Dataset":
        """Return a shallow copy with the cached digests but without the source cells, which a worker does not need."""
        stripped = copy(self)
        vars(stripped).update(source_cells=None, source_cells_test=None)
        return stripped

    def __repr__(self) -> str:
        test = "" if self.x_test is None else f" + {len(self.x_test):,} test"
        target = f"{len(self.classes)} classes" if self.classes else "a continuous target"
        notes = "; see .notes" if self.notes else ""
        return f"<{self.name}: {len(self.x):,}{test} rows, {self.x.shape[1]} inputs, {target}{notes}>"
