"""Whiten collinear inputs, such as spectra, when the target depends on their low-variance directions.

Gradient descent hardly moves along those directions, and a penalty on the weights forbids them. Other data are
left unchanged, since whitening spreads each input over all those that correlate with it.
"""

import torch
from torch import Tensor

MAX_SAMPLE_ROWS = 512
LOW_VARIANCE = 0.1  # of a principal component of standardised inputs
MAX_ERROR_RATIO = 0.8  # of ridge regression with the low-variance components to that without them


def fit_whitening(x: Tensor, targets: Tensor) -> list[Tensor]:
    """Return the factors [input_count, rank] and [rank, input_count] of a regularised ZCA matrix, or [] for none.

    It is used if it improves leave-one-out ridge regression from the standardised `x` [row_count, input_count] to
    `targets` [row_count, output_count].
    """
    x, targets = (values[:MAX_SAMPLE_ROWS].double() for values in (x, targets))
    x, targets = x - x.mean(0), targets - targets.mean(0)
    row_count, is_wide = len(x), x.shape[1] > len(x)
    variances, vectors = torch.linalg.eigh((x @ x.T if is_wide else x.T @ x) / row_count)
    variances, vectors = variances[variances > 1e-10], vectors[:, variances > 1e-10]
    if (variances >= LOW_VARIANCE).all():
        return []
    singular_values = (row_count * variances).sqrt()
    left_vectors = vectors if is_wide else x @ vectors / singular_values
    right_vectors = x.T @ vectors / singular_values if is_wide else vectors
    ridge_penalties = torch.logspace(-7, 2, 10, dtype=torch.float64)
    squared_vectors, projections = left_vectors.square(), left_vectors.T @ targets

    def compute_errors(shrinkages: Tensor) -> Tensor:
        """Return the leave-one-out absolute error for each row of `shrinkages` [penalty_count, rank]."""
        leverages = 1 / row_count + shrinkages @ squared_vectors.T
        residuals = targets - left_vectors @ (shrinkages[..., None] * projections)
        return (residuals / (1 - leverages[..., None])).abs().mean((1, 2))

    shrinkages = variances / (variances + ridge_penalties[:, None])
    errors = compute_errors(shrinkages)
    if not errors.min() < MAX_ERROR_RATIO * compute_errors(shrinkages * (variances >= LOW_VARIANCE)).min():
        return []
    best_index = errors.argmin()
    # The whitened inputs have a mean variance of 1.
    scales = ((variances + ridge_penalties[best_index]) * shrinkages[best_index].sum() / x.shape[1]).rsqrt()
    return [(right_vectors * scales).float(), right_vectors.T.float()]
