"""One repeat's training, validation and test samples, as scaled tensors."""

from typing import NamedTuple

import numpy as np
import torch

from nlib._utils.arithmetic import round_up
from nlib.datasets.dataset import Dataset
from nlib.datasets.scaling import Scaler
from nlib.datasets.splitting import get_test_set, split_rows
from nlib.settings.training_config import TrainingConfig

INPUT_ALIGNMENT = 16  # matrix products are faster on rows whose length is a multiple of this


class SplitSpec(NamedTuple):
    """The settings that decide a split's tensors, so that stacks with equal ones can share them."""

    seed: int
    repeat: int
    validation: float
    scaling: str
    center_inputs: bool
    needs_all_inputs: bool

    @classmethod
    def from_config(cls, config: TrainingConfig) -> "SplitSpec":
        """Return the settings of `config`. Weight decay also changes the weights of inputs that are always 0."""
        needs_all_inputs = bool(config.model or config.weight_decay)
        return cls(
            config.seed, config.repeat, config.validation, config.scaling, config.center_inputs, needs_all_inputs
        )


class SplitTensors:
    """The scaled split of `data` that `spec` describes, as `dtype` on `device`.

    `train`, `val` and `test` are row indices. Each `x_*` has shape [sample_count, input_count], ordered by `columns`.
    An input that is 0 in every sample gets no gradient, so unless `spec.needs_all_inputs` it comes last in `columns`,
    and `x_train` omits it.
    """

    def __init__(self, data: Dataset, spec: SplitSpec, device: str, dtype: torch.dtype) -> None:
        self.train, self.val, self.test = split_rows(data, spec.seed, spec.repeat, spec.validation)
        self.scaler = Scaler.fit(data, self.train, spec.scaling, spec.center_inputs)
        is_always_zero = (data.x.min(axis=0) == self.scaler.shift) & (data.x.max(axis=0) == self.scaler.shift)
        is_always_zero &= not spec.needs_all_inputs
        self.columns = np.argsort(is_always_zero, kind="stable")
        trainable_columns = self.columns[: round_up(max(1, int((~is_always_zero).sum())), INPUT_ALIGNMENT)]
        x_test, self.y_test = get_test_set(data, self.test)
        self.x_train = self.scaler(data.x, trainable_columns, dtype, self.train).to(device)
        self.x_val = self.scaler(data.x, self.columns, dtype, self.val).to(device)
        self.x_test = self.scaler(x_test, self.columns, dtype).to(device)
