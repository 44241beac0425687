"""The group penalty of the default method: the sum, over inputs, of the norm of an input's first-layer weights.

The output weights keep a fixed norm, or a network would evade the penalty by rescaling its layers. An irrelevant
input's gradient is then about residual_sd / sqrt(row_count), and the largest of them is sqrt(2 log(input_count))
times that. The penalty is set in those units, as for the square-root lasso.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from nlib.selection.methods import NetworkConfig
from nlib.selection.training_data import TrainingFold

# Before the final steps the penalty rises from 0 to SEARCH_PENALTY times an irrelevant input's gradient, so that
# interactions have time to be found. During them each network has its own penalty.
SEARCH_PENALTY, FINAL_STEP_COUNT = 0.7, 100
MIN_RESIDUAL_RATIO = 0.3  # to the target's standard deviation, or an overfitted network would lose its penalty
NORM_SMOOTHING = 0.3  # of the norm at 0, over sqrt(row_count): removed inputs then stay ordered by their gradient


class GroupPenalty:
    """The penalty for a stack of `config.repeats` networks on each of `folds`. Tensors are [network_count, 1, 1]."""

    def __init__(self, folds: Sequence[TrainingFold], config: NetworkConfig, device: str) -> None:
        def broadcast_to_networks(values: np.ndarray) -> Tensor:
            """`values` is [fold_count, 1] or [fold_count, repeat_count]."""
            values = np.broadcast_to(values, (len(folds), config.repeats)).reshape(-1, 1, 1)
            return torch.tensor(values, dtype=torch.float32, device=device)

        row_counts, target_sds = np.array([[[len(fold.rows)], [fold.target_sd]] for fold in folds]).swapaxes(0, 1)
        levels = np.geomspace(*config.penalty_range, 2 * config.repeats + 1)[1::2]
        input_count, self.is_softmax = folds[0].samples.x.shape[1], folds[0].is_softmax
        # With far more inputs than rows, any labelling is separable, so classes need a stronger penalty. A continuous
        # target needs less smoothing, or the inputs together would fit it with weights too small to be penalised.
        width_ratios = np.maximum(1, input_count / row_counts)
        levels, smoothing = (
            (levels * width_ratios**config.width_exponent, NORM_SMOOTHING)
            if self.is_softmax
            else (levels, NORM_SMOOTHING / width_ratios)
        )
        self.final_strength = broadcast_to_networks(levels * np.sqrt(2 * np.log1p(input_count) / row_counts))
        is_aligned = np.isin(np.arange(config.repeats), config.list_aligned_networks())
        search_strength = np.where(is_aligned, np.inf, SEARCH_PENALTY * target_sds / np.sqrt(row_counts))
        self.search_strength = broadcast_to_networks(search_strength)
        self.min_residual_sd = broadcast_to_networks(MIN_RESIDUAL_RATIO * target_sds)
        self.squared_smoothing = broadcast_to_networks(smoothing**2 / row_counts)
        self.final_step_count = min(FINAL_STEP_COUNT, config.steps - config.steps // 3)
        self.search_step_count = config.steps - self.final_step_count
        self.squared_output_norm = max(1, folds[0].output_count - 1)

    def normalize_output_weights(self, weights: Tensor) -> None:
        """Rescale `weights` [network_count, output_count, unit_count] to their fixed norm, in place."""
        if self.is_softmax:  # a weight that all classes share has no effect, and must not count towards the norm
            weights -= weights.mean(1, keepdim=True)
        weights *= self.squared_output_norm**0.5 / torch.linalg.vector_norm(weights, dim=(1, 2), keepdim=True)

    def adjust_gradients(self, gradients: list[Tensor], params: list[Tensor], residual_sd: Tensor, step: int) -> None:
        """Add the penalty's gradient at `params` and `step` to `gradients`, in place. It scales with `residual_sd`.

        Also remove the radial component of the output weights' gradient, which would change their norm.
        """
        hidden_weights, output_weights = params[:2]
        strength = self.final_strength * residual_sd.clamp(min=self.min_residual_sd)
        inverse_norms = hidden_weights.square().sum(1, keepdim=True).add_(self.squared_smoothing).rsqrt_()
        if step < self.search_step_count:
            strength.clamp_(max=self.search_strength * ((step + 1) / self.search_step_count))
        gradients[0].addcmul_(hidden_weights, inverse_norms.mul_(strength))
        radial_component = (gradients[1] * output_weights).sum((1, 2), keepdim=True)
        gradients[1].addcmul_(output_weights, radial_component, value=-1 / self.squared_output_norm)
