"""The arguments of `nlib.load` that say how to read a table."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

COLUMN_OPTIONS = ("drop", "keep", "categorical", "missing", "merge_spellings", "header")


@dataclass(frozen=True, eq=False)
class TableOptions:
    """`nlib.load` documents each field."""

    target: str | int | None = None
    groups: ArrayLike | None = None
    drop: tuple[object, ...] = ()
    keep: tuple[object, ...] = ()
    categorical: tuple[object, ...] = ()
    task: str = "auto"
    missing: tuple[str, ...] | None = None
    merge_spellings: bool | None = None
    header: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    @property
    def group_column(self) -> object:
        """The name of the column of groups, if `groups` is one."""
        return self.groups if np.ndim(np.asarray(self.groups, object)) == 0 else None

    def list_non_default(self, *other_names: str) -> list[str]:
        """Return those of `other_names` and COLUMN_OPTIONS whose value differs from the default."""
        values = {name: getattr(self, name) for name in (*other_names, *COLUMN_OPTIONS)}
        return [name for name, value in values.items() if not np.array_equal(value, getattr(TableOptions, name))]
