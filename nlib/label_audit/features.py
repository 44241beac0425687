"""The representations of the inputs that the audit's predictors work on. Each maps rows to float32 features."""

from collections.abc import Callable
from math import prod

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from scipy.stats import chi2
from sklearn.decomposition import PCA
from sklearn.preprocessing import QuantileTransformer

from nlib.datasets.sample_shapes import get_input_shape, reshape_samples

type Transform = Callable[[np.ndarray], np.ndarray]  # [row_count, input_count] -> [row_count, feature_count]

MAX_COMPONENT_COUNT, MAX_FIT_ROW_COUNT, CHUNK_CELLS = 60, 5000, 2**19
MAX_STANDARD_SCORE = 5
ORIENTATION_COUNT, CELL_COUNT, MIN_IMAGE_SIZE, MAX_IMAGE_SIZE = 8, 7, 14, 56


def is_image_shape(sample_shape: tuple[int, ...]) -> bool:
    """Whether samples of `sample_shape`, as in Dataset, are images that are large enough to have edges."""
    return len(sample_shape) in (2, 3) and min(get_input_shape(prod(sample_shape), sample_shape)[1:]) >= MIN_IMAGE_SIZE


def fit_table_transforms(x: np.ndarray, labels: np.ndarray, design_effect: float) -> list[Transform]:
    """Return two transforms of the table `x`: ranks weighted by relevance to `labels`, and partly whitened scores.

    `design_effect` rows count as one observation.
    """
    means = np.nansum(x, 0, float) / (~np.isnan(x)).sum(0).clip(min=1)

    def fill_cells(rows: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(rows), means, rows)

    filled = fill_cells(x)
    quantiles = QuantileTransformer(n_quantiles=min(100, len(x)), subsample=None).fit(filled[:MAX_FIT_ROW_COUNT])
    rank_weights = _compute_relevance_weights(quantiles.transform(filled), labels, design_effect)
    factors = np.divide(1, filled.std(0), out=np.zeros_like(means), where=np.ptp(filled, axis=0) > 0)

    def weight_ranks(rows: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray((quantiles.transform(fill_cells(rows)) - 0.5) * rank_weights, np.float32)

    def standardize_rows(rows: np.ndarray) -> np.ndarray:
        return ((fill_cells(rows) - means) * factors).clip(-MAX_STANDARD_SCORE, MAX_STANDARD_SCORE)

    return [weight_ranks, _add_projection(x, standardize_rows, 0.25)]


def fit_image_transforms(x: np.ndarray, sample_shape: tuple[int, ...]) -> list[Transform]:
    """Return two transforms of the flat images `x` of `sample_shape`: histograms of edge orientations, and pixels."""
    return [
        _add_projection(x, lambda rows: _compute_edge_histograms(np.nan_to_num(rows), sample_shape), 0.125),
        _add_projection(x, np.nan_to_num, 0.125),
    ]


def _compute_relevance_weights(ranks: np.ndarray, labels: np.ndarray, design_effect: float) -> np.ndarray:
    """Standardises each column, and weights it by how much of its variance the classes explain."""
    deviations, class_sizes = ranks.std(0), np.bincount(labels)
    factors = 1 / deviations.clip(min=0.1)  # a rare category must not dominate the distances
    class_sums = pd.DataFrame((ranks - ranks.mean(0)) * factors).groupby(labels).sum().to_numpy()
    explained = (class_sums**2 / class_sizes[class_sizes > 0, None]).sum(0) / len(ranks)
    # A column that chance correlates with the labels would pass each row's own label to its held-out score.
    chance = chi2.isf(0.05 / ranks.shape[1], max(1, len(class_sums) - 1)) * design_effect / len(ranks)
    return factors * (np.sqrt(np.sqrt((explained - chance).clip(min=0))) + 0.05)


def _add_projection(x: np.ndarray, transform: Transform, whitening_exponent: float) -> Transform:
    """`transform`, then the principal components, each divided by its variance to the power `whitening_exponent`."""

    def apply_in_chunks(function: Transform, rows: np.ndarray) -> np.ndarray:
        chunks = np.array_split(rows, min(len(rows), 1 + rows.size // CHUNK_CELLS))
        return np.concatenate([function(chunk).astype(np.float32) for chunk in chunks])

    sample = apply_in_chunks(transform, x[:MAX_FIT_ROW_COUNT])
    with np.errstate(invalid="ignore"):  # constant inputs explain no variance
        pca = PCA(min(MAX_COMPONENT_COUNT, *sample.shape), random_state=0).fit(sample)
    variances = pca.explained_variance_
    matrix = pca.components_.T / (variances + 0.02 * variances.mean() + 1e-30) ** whitening_exponent
    return lambda rows: apply_in_chunks(lambda chunk: (transform(chunk) - pca.mean_) @ matrix, rows)


def _compute_edge_histograms(x: np.ndarray, sample_shape: tuple[int, ...]) -> np.ndarray:
    """The square root of the gradient's strength in each of a few directions, pooled over a grid of cells."""
    images = reshape_samples(torch.from_numpy(x.astype(np.float32)), sample_shape).mean(1, keepdim=True)
    images = F.adaptive_avg_pool2d(images, (min(images.shape[2], MAX_IMAGE_SIZE), min(images.shape[3], MAX_IMAGE_SIZE)))
    images = F.pad(images, (1, 1, 1, 1), "replicate")[:, 0]
    gradients = torch.stack([images[:, 2:, 1:-1] - images[:, :-2, 1:-1], images[:, 1:-1, 2:] - images[:, 1:-1, :-2]], 3)
    angles = torch.arange(ORIENTATION_COUNT).to(images) * (2 * torch.pi / ORIENTATION_COUNT)
    # An edge counts towards the directions within 45 degrees of its own.
    strengths = (
        gradients @ torch.stack([angles.cos(), angles.sin()]) - 0.7 * gradients.square().sum(3, True).sqrt()
    ).relu_()
    cells = F.adaptive_avg_pool2d(strengths.permute(0, 3, 1, 2), 2 * CELL_COUNT)
    return F.avg_pool2d(cells, 4, 2, 1).sqrt().flatten(1).numpy()
