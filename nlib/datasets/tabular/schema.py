"""The type of each input column. It is inferred once, and then serves training rows, test rows and predictions."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np


class CellFormat(NamedTuple):
    """How a table spells its values."""

    decimal_mark: str | None = None  # for a number that has two readings, such as 1.234
    missing: tuple[str, ...] | None = None  # as in `nlib.load`
    merge_spellings: bool | None = None


class Column(NamedTuple):
    """The type of one source column: numeric, or categorical if it has `levels`."""

    name: str
    levels: tuple[str, ...] = ()  # the categories that have an input each; empty for a numeric column
    base_level: str | None = None  # of two categories, the one that needs no input
    decimal_mark: str | None = None  # if the column's numbers show another than the rest of the table

    @property
    def input_names(self) -> list[str]:
        """One name for each indicator, or the column's own name if it is numeric."""
        return [f"{self.name} = {level}" for level in self.levels] or [self.name]


@dataclass(frozen=True)
class Schema:
    """The columns that become inputs, in order, and the format of their cells."""

    columns: tuple[Column, ...] = ()
    cell_format: CellFormat = CellFormat()  # noqa: RUF009
    is_positional: bool = False  # whether the names are column numbers, counted from 1
    source_names: tuple[str, ...] = field(default=(), compare=False)  # of all the training table's columns, in order

    @property
    def input_names(self) -> list[str]:
        """The name of each input."""
        return [name for column in self.columns for name in column.input_names]

    @property
    def input_columns(self) -> list[Column]:
        """The column behind each input."""
        return [column for column in self.columns for _ in column.input_names]

    @property
    def indicator_indices(self) -> np.ndarray:
        """The indices of the inputs that stand for categories."""
        return np.flatnonzero([bool(column.levels) for column in self.input_columns])
