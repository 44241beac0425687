"""Choose how many inputs to keep: the candidate sizes, their cross-validated losses, and the selection rule."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike

from nlib._utils.validation import validate_choice, validate_integer
from nlib.exceptions import InvalidParameterError
from nlib.selection.methods import NetworkConfig
from nlib.selection.networks import FittedNetworks, compute_mean_error
from nlib.selection.scheduler import train_jobs
from nlib.selection.stacks import SubsetJob
from nlib.selection.training_data import Samples, TrainingFold

LOSS_TOLERANCE = 0.01  # a fraction of the best subset's gain over a constant prediction

type Scorer = Callable[[FittedNetworks, np.ndarray, np.ndarray], float]  # scikit-learn's (estimator, X, y)


class SubsetResults(NamedTuple):
    """The cross-validation of the candidate sizes."""

    errors: np.ndarray  # [size_count, fold_count]
    losses: np.ndarray  # [size_count, fold_count]
    predictions: np.ndarray  # [size_count, row_count], with NaN for a row that no fold tests


def list_subset_sizes(sizes: ArrayLike, input_count: int) -> np.ndarray:
    """Return `sizes` as ascending integers. "geometric" is 1 to 6, then steps of about 40%, and `input_count`."""
    if not isinstance(sizes, str):
        unique_sizes = np.unique([validate_integer("each of sizes", size) for size in np.atleast_1d(sizes).tolist()])
        if not len(unique_sizes) or unique_sizes[-1] > input_count:
            raise InvalidParameterError(f"sizes must be from 1 to the {input_count} inputs of X; got {sizes!r}")
        return unique_sizes
    if validate_choice("sizes", sizes, ("all", "geometric")) == "all":
        return np.arange(1, input_count + 1)
    geometric_sizes = np.r_[1:7, np.round(2 ** np.arange(3, 31, 0.5)).astype(int)]
    return np.r_[geometric_sizes[geometric_sizes < input_count], input_count]


def evaluate_subsets(
    sizes: np.ndarray,
    folds: Sequence[TrainingFold],
    input_orders: Sequence[np.ndarray],
    test_rows: Sequence[np.ndarray],
    config: NetworkConfig,
    device: str,
    scorer: Scorer | None,
) -> SubsetResults:
    """For each of `sizes` and `folds`, train on that many of the fold's `input_orders`, and test on its `test_rows`.

    With a `scorer`, both the error and the loss are minus its value.
    """
    samples = folds[0].samples
    jobs = [SubsetJob(fold, order[:size]) for size in sizes for fold, order in zip(folds, input_orders, strict=True)]

    def evaluate_job(job_index: int, networks: FittedNetworks) -> tuple[float, float, np.ndarray]:
        rows = test_rows[job_index % len(folds)]
        x, y = samples.x[np.ix_(rows, jobs[job_index].columns)], samples.y[rows]
        outputs = networks.compute_outputs(x)
        outputs = np.concatenate([outputs.mean(0, keepdims=True), outputs])  # the ensemble's, then each network's
        predicted = outputs[..., 0] if samples.classes is None else outputs.argmax(2)
        if scorer:
            labels = y if samples.classes is None else samples.classes[y]
            with torch.enable_grad():  # a scorer is the user's code
                error = loss = float(-np.mean([scorer(model, x, labels) for model in networks.list_scored_models()]))
        else:
            scored_predictions = predicted[1:] if config.is_paper_method else predicted[0]
            error = loss = compute_mean_error(scored_predictions, y, samples.classes is not None)
            if folds[0].is_softmax:
                # The error rate is noisy and ignores a rare class. The Brier score is a proper scoring rule.
                loss = float(np.square(outputs[0] - samples.build_targets(rows, is_paper_method=False)).sum(1).mean())
        return error, loss, predicted[0].copy()

    errors, losses, job_predictions = zip(*train_jobs(jobs, config, device, evaluate_job), strict=True)
    shape, predictions = (len(sizes), len(folds)), np.full((len(sizes), len(samples.y)), np.nan)
    for (size_index, fold_index), predicted in zip(np.ndindex(shape), job_predictions, strict=True):
        predictions[size_index, test_rows[fold_index]] = predicted
    return SubsetResults(np.reshape(errors, shape), np.reshape(losses, shape), predictions)


def compute_constant_loss(samples: Samples) -> float:
    """Return the Brier score of the class frequencies of `samples`, or the mean absolute error of their median."""
    if samples.classes is None:
        return compute_mean_error(np.median(samples.y), samples.y, is_classification=False)
    return float(1 - np.square(np.bincount(samples.y) / len(samples.y)).sum())


def choose_size_index(losses: np.ndarray, is_paper_method: bool, constant_loss: float | None) -> int:
    """Return the row of `losses` [size_count, fold_count] with the lowest mean, if `is_paper_method`.

    Otherwise return the first within a standard error of it, or within LOSS_TOLERANCE of its gain on `constant_loss`.
    """
    is_finite = np.isfinite(losses.mean(1))
    if not is_finite.any():
        raise InvalidParameterError("no subset has a finite score on every fold; scoring may need larger test folds")
    losses = np.where(is_finite[:, None], losses, np.nan)
    best_index = int(np.nanargmin(losses.mean(1)))
    best_losses, fold_count = losses[best_index], losses.shape[1]
    if is_paper_method or fold_count < 2:
        return best_index
    # Pairing removes the differences between folds. The cap keeps a size from passing only by its high variance.
    differences = losses - best_losses
    standard_errors = np.minimum(differences.std(1, ddof=1), best_losses.std(ddof=1)) / np.sqrt(fold_count)
    # Without noise in the target, all good subsets differ only by how far training converged.
    tolerance = 0 if constant_loss is None else LOSS_TOLERANCE * (constant_loss - best_losses.mean())
    return int(np.argmax(differences.mean(1) <= np.maximum(standard_errors, tolerance)))
