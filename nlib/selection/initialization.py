"""The initial weights of the selector's networks."""

import numpy as np
import torch
from torch import Tensor

from nlib.engine.stacked_mlp.network import sample_initial_weights
from nlib.selection.methods import NetworkConfig

INITIAL_BIAS_SD = 0.5
ALIGNED_INPUT_COUNT, BIN_COUNT, MAX_BINNED_ROWS = 4, 6, 2048


def initialize_parameters(
    x: Tensor, targets: Tensor, is_softmax: bool, config: NetworkConfig, rng: np.random.RandomState
) -> list[Tensor]:
    """Return both layers' weights, then their biases, each [repeat_count, ...].

    `x` [row_count, input_count] and `targets` [row_count, output_count] are the scaled training data.
    """
    input_count, unit_count, output_count = x.shape[1], config.hidden, targets.shape[1]
    hidden_weights, output_weights = sample_initial_weights(
        [input_count, unit_count, output_count], rng, config.repeats
    )
    hidden_biases = torch.zeros(config.repeats, unit_count, 1)
    output_biases = torch.zeros(config.repeats, output_count, 1)
    if config.is_paper_method:
        # Nguyen-Widrow initialisation. Without biases a tanh network is an odd function, and XOR is even.
        weight_norm = 0.7 * unit_count ** (1 / input_count)
        hidden_weights *= weight_norm / np.linalg.norm(hidden_weights, axis=2, keepdims=True)
        hidden_biases[:] = torch.linspace(-weight_norm, weight_norm, unit_count)[:, None]
    else:
        hidden_biases[:] = torch.from_numpy(rng.normal(0, INITIAL_BIAS_SD, hidden_biases.shape))
        # Random weights find interactions, but seldom a non-monotonic effect of one input among many. So each unit
        # of an aligned network starts as a hinge function of one of the inputs with the largest marginal effects.
        aligned_indices = np.array(config.list_aligned_networks(), int)
        shape = len(aligned_indices), unit_count
        columns = np.resize(rank_marginal_effects(x, targets)[:ALIGNED_INPUT_COUNT], unit_count)
        signs, thresholds = rng.choice([-1, 1], shape), x[rng.randint(len(x), size=shape), columns]
        hidden_weights[aligned_indices] = 0
        hidden_weights[aligned_indices[:, None], np.arange(unit_count), columns] = signs
        hidden_biases[aligned_indices.tolist(), :, 0] = -torch.from_numpy(signs) * thresholds
    if is_softmax:  # otherwise a network would learn that a class is rare by deactivating its units
        output_biases[:] = (targets.sum(0) + 0.5).log()[:, None]
    return [torch.from_numpy(hidden_weights), torch.from_numpy(output_weights), hidden_biases, output_biases]


def rank_marginal_effects(x: Tensor, targets: Tensor) -> np.ndarray:
    """Return the column indices of `x`, by the descending sum of squares of `targets` between their quantile bins."""
    x, targets = x[:MAX_BINNED_ROWS].float(), targets[:MAX_BINNED_ROWS]
    edges = np.sort(x.numpy(), axis=0)[len(x) * np.arange(1, BIN_COUNT) // BIN_COUNT]
    bin_indices, sums_of_squares = sum(x > torch.from_numpy(edge) for edge in edges), torch.zeros(x.shape[1])
    for index in range(BIN_COUNT):
        is_in_bin = torch.eq(torch.as_tensor(bin_indices), index).float()
        sums_of_squares += (is_in_bin.T @ (targets - targets.mean(0))).square().sum(1) / is_in_bin.sum(0).clamp(min=1)
    return sums_of_squares.argsort(descending=True, stable=True).numpy()
