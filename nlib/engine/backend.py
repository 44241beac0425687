"""What a trainer needs from the code that holds the networks and takes the steps.

A run has `peer_count` adjacent networks, and its first one stands for it. In shapes, K is the number of runs.
"""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
from torch import Tensor, nn

from nlib._utils.hashing import create_rng
from nlib.engine.optimizers import UpdateConfig
from nlib.settings.training_config import TrainingConfig

# The logits [K, class_count, sample_count]; and on request, for the first ReLU layer if there is one, a value
# [K, unit_count, sample_count] that is positive where the unit is active.
type ChunkOutput = tuple[Tensor, Tensor | None]


class Backend(Protocol):
    """The networks of one stack, with their optimiser's state."""

    @property
    def params(self) -> list[Tensor]:
        """All that defines each run's network after `end_epoch`, as tensors [K, ...]."""

    @property
    def is_busy(self) -> bool:
        """Whether the device is still running the epoch."""

    def begin_epoch(self, tables: Sequence[Tensor], update_config: UpdateConfig) -> None:
        """Run, or only queue, a step for each row of `tables`, which come from `Trainer.build_epoch_tables`."""

    def end_epoch(self) -> Tensor:
        """Wait for the steps, and return whether all weights of each run are finite, as [K]."""

    def retain_runs(self, indices: list[int]) -> None:
        """Prepare the next epoch, which trains only the runs at `indices`."""

    def run_forward_in_chunks(
        self, params: list[Tensor], x: Tensor, with_activity: bool = False
    ) -> Iterator[ChunkOutput]:
        """Evaluate the networks `params` on each chunk of the samples `x` [sample_count, input_count]."""

    def build_module(self, params: list[Tensor]) -> nn.Module:
        """Return the first network of `params` as a module on the CPU, in evaluation mode."""


def create_weight_rng(config: TrainingConfig, peer_index: int) -> np.random.RandomState:
    """Return the generator of the initial weights. Peer 0 starts as a run without peers does."""
    return create_rng("weights", config.seed, config.repeat, config.hidden, *([peer_index] if peer_index else []))
