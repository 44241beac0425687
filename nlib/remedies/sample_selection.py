"""Sample selectors: they weight the samples of each batch by their losses."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from nlib._utils.validation import validate_integer, validate_non_negative
from nlib.remedies.component import BuiltinComponent

# (losses [K, sample_count], the number of finished epochs, true noise rates [K, 1]) -> weights [K, sample_count],
# for K networks. A loss is NaN where the batch has no sample, and for a sample that a label filter removed.
type SampleSelector = Callable[[Tensor, Tensor, Tensor], Tensor]


@dataclass(frozen=True)
class SmallLossSelector(BuiltinComponent):
    """Drops the fraction `forget_rate` of each batch that has the largest losses, by default the true noise rate.

    The fraction rises linearly from 0 over `ramp_epochs`.
    """

    stored_name = "small_loss"
    forget_rate: float | None = None
    ramp_epochs: int = 10

    def __post_init__(self) -> None:
        if self.forget_rate is not None:
            vars(self).update(forget_rate=validate_non_negative("forget_rate", self.forget_rate, below=1))
        vars(self).update(ramp_epochs=validate_integer("ramp_epochs", self.ramp_epochs, minimum=0))

    def __call__(self, losses: Tensor, epoch: Tensor, noise_rates: Tensor) -> Tensor:
        """Return a mask of the samples to train on. Its shape is static, so a CUDA graph can replay this."""
        ramp = (epoch / self.ramp_epochs).clamp(max=1) if self.ramp_epochs else 1
        keep_fractions = 1 - ramp * (noise_rates if self.forget_rate is None else self.forget_rate)
        sample_counts = (~losses.isnan()).sum(1, keepdim=True)
        keep_counts = (keep_fractions * sample_counts + 1e-3).floor().clamp(min=1)  # 0.7 * 10 must not round to 6
        ranks = losses.nan_to_num(nan=torch.inf).argsort(dim=1, stable=True).argsort(dim=1)
        return ranks < keep_counts


@dataclass(frozen=True)
class CoTeaching(SmallLossSelector):
    """Han et al. 2018: two networks with different initial weights, each trained on the other's small-loss samples."""

    stored_name = "coteaching"
    peer_count: ClassVar[int] = 2

    def __call__(self, losses: Tensor, epoch: Tensor, noise_rates: Tensor) -> Tensor:
        """Return each network's mask from its peer's `losses`. Peers are adjacent rows."""
        masks = SmallLossSelector.__call__(self, losses, epoch, noise_rates)
        return masks.unflatten(0, (-1, 2)).flip(1).flatten(0, 1)
