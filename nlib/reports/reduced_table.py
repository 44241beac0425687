"""The table in reduced.csv: the selected columns, with the values of the source file."""

import numpy as np
import pandas as pd

from nlib.datasets.dataset import Dataset
from nlib.datasets.tabular.cells import format_cell
from nlib.datasets.tabular.numeric import parse_numbers


def build_reduced_table(data: Dataset, support: np.ndarray) -> pd.DataFrame:
    """Return the training rows of `data`, with the target and the columns in the mask `support`, shape (input_count,).

    A categorical column is included if any of its one-hot inputs is selected.
    """
    if data.source_cells is None:
        indices = np.flatnonzero(support)
        names = [data.columns[index] if data.columns else f"x{index}" for index in indices]
        target = np.array(data.classes, object)[data.y] if data.classes else data.y
        return pd.DataFrame(data.x[:, indices], columns=names).assign(**{data.target: target}).convert_dtypes()
    columns = [column for column, is_selected in zip(data.schema.input_columns, support, strict=True) if is_selected]
    is_numeric = {column.name: not column.levels for column in columns} | {data.target: not data.classes}
    table = data.source_cells[list(is_numeric)]
    return table.assign(**{name: _format_numbers(data, table[name]) for name in table if is_numeric[name]})


def _format_numbers(data: Dataset, cells: pd.Series) -> pd.Series:
    """Keep the source text, such as 02134, unless another parser would misread it, as with 1.234,5 or 12%."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.convert_dtypes()
    values, text = parse_numbers(cells, data.schema.cell_format).values, cells.map(format_cell).astype(object)
    is_misread = ~np.isnan(values) & ~np.isclose(pd.to_numeric(text, errors="coerce"), values, rtol=1e-12, atol=0)
    text[is_misread] = list(map(format_cell, values[is_misread]))
    return text
