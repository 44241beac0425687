"""Input scaling and mean imputation, both fitted on the training rows only."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from nlib.datasets.dataset import Dataset

CHUNK_CELLS = 2**20  # values converted at a time, so that no float64 copy of a whole data set exists


@dataclass(frozen=True)
class ColumnStatistics:
    """Statistics that ignore NaN, each of shape [input_count]. All are 0 for a column that has no value."""

    minimum: np.ndarray
    value_range: np.ndarray  # the maximum minus the minimum
    mean: np.ndarray
    std: np.ndarray  # the population standard deviation
    value_count: np.ndarray

    @classmethod
    def compute_for_rows(cls, x: np.ndarray, rows: np.ndarray) -> "ColumnStatistics":
        """Return the statistics of `x` [row_count, input_count] over the row indices `rows`."""

        def iterate_chunks() -> Iterator[np.ndarray]:
            for chunk_rows in np.array_split(rows, min(len(rows), 1 + len(rows) * x.shape[1] // CHUNK_CELLS)):
                yield x[chunk_rows].astype(float, copy=False)

        chunk_statistics = [
            (np.fmin.reduce(chunk), np.fmax.reduce(chunk), np.nansum(chunk, 0), (~np.isnan(chunk)).sum(0))
            for chunk in iterate_chunks()
        ]
        minima, maxima, sums, value_counts = np.stack(chunk_statistics, axis=1)
        minimum, maximum = np.nan_to_num([np.fmin.reduce(minima), np.fmax.reduce(maxima)])
        value_count = value_counts.sum(0)
        divisor = value_count.clip(min=1)
        mean = np.where(maximum > minimum, sums.sum(0) / divisor, minimum)
        std = np.sqrt(sum(np.nansum((chunk - mean) ** 2, 0) for chunk in iterate_chunks()) / divisor)
        return cls(minimum, maximum - minimum, mean, std, value_count)


@dataclass(frozen=True)
class Scaler:
    """Computes (x - shift) * factor, after replacing NaN with `fill`. Each field has shape [input_count]."""

    shift: np.ndarray
    factor: np.ndarray
    fill: np.ndarray

    @classmethod
    def fit(cls, data: Dataset, rows: np.ndarray, scaling: str, center: bool = False) -> "Scaler":
        """Fit on the row indices `rows` of `data`. `scaling` is "raw", "unit", "standard" or an upper bound.

        With `center`, every scaled input has the mean 0 over `rows`.
        """
        if center:
            return replace(cls.fit(data, rows, scaling), shift=ColumnStatistics.compute_for_rows(data.x, rows).mean)
        zeros, ones = np.zeros(data.x.shape[1]), np.ones(data.x.shape[1])
        upper_bound = 1.0 if scaling in ("raw", "unit", "standard") else float(scaling)
        if data.has_images and scaling != "standard":
            return cls(zeros, ones if scaling == "raw" else ones * upper_bound / 255, zeros)
        statistics = ColumnStatistics.compute_for_rows(data.x, rows)
        is_varying = statistics.value_range > 0
        if scaling == "raw":
            shift, factor = zeros, ones
        elif scaling == "standard":
            shift, factor = statistics.mean, upper_bound / np.where(is_varying, statistics.std, 1)
        else:
            shift, factor = statistics.minimum, upper_bound / np.where(is_varying, statistics.value_range, 1)
        # An indicator stays 0 or 1. One that is constant in `rows` gets the factor 0, as does an empty column.
        indicators = data.schema.indicator_indices
        shift[indicators], factor[indicators] = 0, is_varying[indicators]
        return cls(shift, factor * (statistics.value_count > 0), statistics.mean)

    def __call__(
        self, x: np.ndarray, columns: np.ndarray, dtype: torch.dtype, rows: np.ndarray | None = None
    ) -> Tensor:
        """Return the indices `rows` (by default all) and `columns` of `x`, scaled: [len(rows), len(columns)]."""
        rows = np.arange(len(x)) if rows is None else rows
        scaled = torch.empty(len(rows), len(columns), dtype=dtype)
        shift, factor, fill = (torch.from_numpy(values[columns]) for values in (self.shift, self.factor, self.fill))
        chunk_size = max(1, CHUNK_CELLS // 16 // len(columns))
        for start in range(0, len(rows), chunk_size):
            chunk_rows = rows[start : start + chunk_size]
            chunk = torch.from_numpy(x[chunk_rows].take(columns, axis=1).astype(float, copy=False))
            if x.dtype.kind == "f":
                chunk = torch.where(chunk.isnan(), fill, chunk)
            scaled[start : start + chunk_size] = chunk.sub_(shift).mul_(factor)
        return scaled
