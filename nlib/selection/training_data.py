"""The data that the selector's networks train on: all samples, and one fold's rows with their scaling."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import torch
from torch import Tensor

from nlib._utils.hashing import create_rng
from nlib.datasets.scaling import ColumnStatistics, Scaler
from nlib.selection.methods import BATCH_SIZE, MAX_Z_SCORE, NetworkConfig


@dataclass(frozen=True)
class Samples:
    """The validated arguments of `fit`."""

    x: np.ndarray  # [row_count, input_count], with NaN for missing values
    y: np.ndarray  # [row_count]: indices into `classes`, or a continuous target
    classes: np.ndarray | None  # None for regression

    def build_targets(self, rows: np.ndarray, is_paper_method: bool) -> np.ndarray:
        """Return the unscaled targets [row_count, output_count] of `rows`. Classes are one-hot.

        With `is_paper_method`, two classes have a single output.
        """
        if self.classes is None:
            return self.y[rows, None]
        labels = np.arange(len(self.classes))
        return self.y[rows, None] == (labels[1:] if is_paper_method and len(labels) == 2 else labels)


class TrainingFold:
    """The training `rows` of `samples`, and the scalers that are fitted on them alone.

    `rng_key` seeds the order of the rows and the initial weights.
    """

    def __init__(
        self, samples: Samples, rows: np.ndarray, config: NetworkConfig, rng_key: tuple[int | str, ...]
    ) -> None:
        self.samples, self.rng_key, self.is_paper_method = samples, rng_key, config.is_paper_method
        if self.is_paper_method:
            self.rows, self.batch_count = rows, 1
        else:  # batches are slices of one permutation, and rows that no step would reach are dropped
            self.rows = create_rng("rows", *rng_key).permutation(rows)[: config.steps * BATCH_SIZE]
            self.batch_count = -(-len(self.rows) // BATCH_SIZE)
        self.is_softmax = samples.classes is not None and not self.is_paper_method
        targets = samples.build_targets(self.rows, self.is_paper_method)
        self.output_count = targets.shape[1]
        self.input_scaler = _fit_scaler(samples.x, self.rows, self.is_paper_method)
        scaler = _fit_scaler(targets, np.arange(len(targets)), self.is_paper_method)
        if self.is_softmax:
            scaler = replace(scaler, shift=0 * scaler.shift, factor=np.ones(self.output_count))
        self.target_scaler = scaler
        self.target_sd = float(np.linalg.norm(targets.std(0) * scaler.factor))  # after scaling, over all outputs

    def scale_inputs(self, columns: np.ndarray) -> Tensor:
        """Return the scaled inputs [row_count, len(`columns`)] of this fold's rows."""
        return self.input_scaler(self.samples.x, columns, torch.float32, self.rows)

    def scale_targets(self) -> Tensor:
        """Return the scaled targets [row_count, output_count] of this fold's rows."""
        targets = self.samples.build_targets(self.rows, self.is_paper_method)
        return self.target_scaler(targets, np.arange(self.output_count), torch.float32)


def whiten_and_clip(x: Tensor, whitening_factors: Sequence[Tensor], config: NetworkConfig) -> Tensor:
    """Multiply scaled inputs `x` [row_count, input_count] by `whitening_factors`, and clip them if `config` says so."""
    x = reduce(torch.matmul, whitening_factors, x)
    return x if config.is_paper_method else x.clamp_(-MAX_Z_SCORE, MAX_Z_SCORE)


def _fit_scaler(values: np.ndarray, rows: np.ndarray, is_paper_method: bool) -> Scaler:
    """A constant column becomes 0, where the paper's formula would divide by zero."""
    statistics = ColumnStatistics.compute_for_rows(values, rows)
    if is_paper_method:
        center, scale = statistics.minimum + statistics.value_range / 2, statistics.value_range / 2
    else:
        center, scale = statistics.mean, statistics.std
    return Scaler(center, np.divide(1, scale, out=np.zeros_like(scale), where=scale > 0), statistics.mean)
