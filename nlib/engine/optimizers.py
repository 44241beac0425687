"""Adam and SGD for both backends. What changes from step to step is a tensor, so that a CUDA graph can replay it."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nlib import hyperparameters
from nlib.engine.torch_internals import run_fused_adam
from nlib.settings.training_config import TrainingConfig

# The columns of a step table. A row is a multiple of 16 bytes: a compiled step on CUDA would copy an unaligned one.
STEP_NUMBER, STEP_SIZE, FIRST_STEP_SIZE, EPSILON, MOMENTUM, MOMENTUM_COMPLEMENT, EPOCH_INDEX, _ = range(8)


class UpdateConfig(NamedTuple):
    """The optimiser's settings in one epoch. A compiled step is specialized for the first two only."""

    optimizer: str
    weight_decay: float
    learning_rate: float
    first_learning_rate: float  # of the first layer's weights
    momentum: float

    @classmethod
    def create_for_epoch(cls, config: TrainingConfig, epoch_index: int) -> "UpdateConfig":
        """Return the settings of `config` under its schedule, for the epoch at `epoch_index`."""
        factor, momentum = config.schedule.get_epoch_values(epoch_index, config.max_epochs)
        learning_rate = config.learning_rate * factor
        return cls(
            config.optimizer,
            config.weight_decay,
            learning_rate,
            learning_rate * config.first_learning_rate_factor,
            config.momentum if momentum is None else momentum,
        )

    def build_step_table(self, epoch_index: int, step_count: int) -> np.ndarray:
        """Return [step_count, 8] for the epoch at `epoch_index`. Adam's step sizes and epsilon are bias-corrected."""
        step_numbers = epoch_index * step_count + np.arange(1, step_count + 1)
        bias_correction2_sqrt = np.sqrt(1 - hyperparameters.ADAM_BETA2**step_numbers)
        correction = bias_correction2_sqrt / (1 - self.momentum**step_numbers) if self.optimizer == "adam" else 1
        table = np.zeros((step_count, 8), np.float32)
        table[:, STEP_NUMBER], table[:, EPOCH_INDEX] = step_numbers, epoch_index
        table[:, STEP_SIZE] = self.learning_rate * correction
        table[:, FIRST_STEP_SIZE] = self.first_learning_rate * correction
        table[:, EPSILON] = hyperparameters.ADAM_EPSILON * bias_correction2_sqrt
        table[:, MOMENTUM], table[:, MOMENTUM_COMPLEMENT] = self.momentum, 1 - self.momentum
        return table


def create_moments(params: list[Tensor], optimizer: str) -> tuple[list[Tensor], list[Tensor]]:
    """Return the zeroed first and second moments of `params` for `optimizer`. SGD has no second ones."""
    return list(map(torch.zeros_like, params)), list(map(torch.zeros_like, params)) if optimizer == "adam" else []


def apply_update(
    params: list[Tensor],
    gradients: list[Tensor],
    exp_avg: list[Tensor],
    exp_avg_sq: list[Tensor],
    config: UpdateConfig,
    step_row: Tensor,
) -> None:
    """Update `params` and their moments in place, as `torch.optim.Adam` or `SGD` does. `gradients` may be modified.

    `params` start with the first layer's weights, and `step_row` is this step's row of the step table.
    """
    if config.weight_decay:
        for param, gradient in zip(params, gradients, strict=True):
            gradient.add_(param, alpha=config.weight_decay)
    if config.optimizer == "adam" and not torch.compiler.is_compiling():
        split = int(config.first_learning_rate != config.learning_rate)
        for part, rate in ((slice(split), config.first_learning_rate), (slice(split, None), config.learning_rate)):
            if params[part]:
                tensors = params[part], gradients[part], exp_avg[part], exp_avg_sq[part]
                run_fused_adam(*tensors, rate, step_row[STEP_NUMBER], config.momentum)
        return
    # Elementwise operations, which the compiler fuses with both casts into one pass over memory.
    for index, (param, gradient) in enumerate(zip(params, gradients, strict=True)):
        step_size = step_row[STEP_SIZE if index else FIRST_STEP_SIZE]
        if config.optimizer == "sgd":
            param.addcmul_(exp_avg[index].mul_(step_row[MOMENTUM]).add_(gradient), step_size, value=-1)
        else:
            beta2 = hyperparameters.ADAM_BETA2
            exp_avg[index].mul_(step_row[MOMENTUM]).add_(gradient * step_row[MOMENTUM_COMPLEMENT])
            exp_avg_sq[index].mul_(beta2).addcmul_(gradient, gradient, value=1 - beta2)
            param.sub_(step_size * exp_avg[index] / (exp_avg_sq[index].sqrt() + step_row[EPSILON]))
