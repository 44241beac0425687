"""Functions from true labels [sample_count] to noisy ones. Labels are class indices."""

import numpy as np
from numpy.typing import ArrayLike

from nlib import hyperparameters
from nlib._utils.hashing import create_rng
from nlib._utils.validation import validate_integer, validate_rate
from nlib.exceptions import InvalidParameterError
from nlib.noise.transition_matrices import uniform, validate_transition_matrix

MAX_DILUTION_RATE = 0.99


def corrupt(labels: ArrayLike, matrix: ArrayLike, seed: int = 0) -> np.ndarray:
    """Return new labels, each drawn once and independently from the row of `matrix` for its true label."""
    matrix, labels = validate_transition_matrix(matrix), np.asarray(labels)
    is_invalid = ~np.isin(labels, np.arange(len(matrix)))
    if is_invalid.any():
        raise InvalidParameterError(
            f"labels must be integers from 0 to {len(matrix) - 1}; got {labels[is_invalid].tolist()[0]!r}"
        )
    noisy = labels.astype(np.int64)
    draws = create_rng("corrupt", validate_integer("seed", seed, minimum=0)).random_sample(labels.shape)
    cumulative = matrix.cumsum(axis=1)
    cumulative /= cumulative[:, -1:]  # exactly 1 at the end, so that rounding cannot pick an impossible class
    for true in np.unique(noisy):
        is_in_class = labels == true
        noisy[is_in_class] = np.searchsorted(cumulative[true], draws[is_in_class], side="right")
    return noisy


def local(x: ArrayLike, labels: ArrayLike, classes: int, rate: float, seed: int = 0) -> np.ndarray:
    """Return Inouye et al.'s labels: each cluster of nearest neighbours moves to a random one of the other `classes`.

    `x` is [sample_count, input_count]. Of every class the fraction `rate` changes, to the nearest sample.
    """
    x, labels, rate = np.asarray(x, np.float32), np.asarray(labels), validate_rate(rate)
    noisy = labels.copy()
    for true in np.unique(labels):
        rows, rng = np.flatnonzero(labels == true), create_rng("local", seed, int(true))
        points = x[rows] - x[rows].mean(0)
        squared_norms, cluster_size = (points**2).sum(1), max(2, round(hyperparameters.CLUSTER_FRACTION * len(rows)))
        target_count = int(rate * len(rows) + rng.random_sample())  # rounded at random, or small classes would get none
        for changed_count in range(0, target_count, cluster_size):
            unchanged = np.flatnonzero(noisy[rows] == true)
            distances = (squared_norms - 2 * (points @ points[rng.choice(unchanged)]))[unchanged]
            cluster = unchanged[np.argsort(distances, stable=True)[: min(cluster_size, target_count - changed_count)]]
            noisy[rows[cluster]] = (true + rng.randint(1, classes)) % classes
    return noisy


def borderline(probabilities: ArrayLike, labels: ArrayLike, rate: float) -> np.ndarray:
    """Return Algan and Ulusoy's labels: the fraction `rate` of samples with the least margin gets its runner-up class.

    `probabilities` is a model's [sample_count, class_count]. The margin is that of the own class over the best other.
    """
    other_probabilities, noisy = np.array(probabilities, float), np.array(labels)
    rows = np.arange(len(noisy))
    own_probabilities, other_probabilities[rows, noisy] = other_probabilities[rows, noisy], -1
    margins = own_probabilities - other_probabilities.max(1)
    changed = np.argsort(margins, stable=True)[: round(validate_rate(rate) * len(rows))]
    noisy[changed] = other_probabilities[changed].argmax(1)
    return noisy


def dilute(labels: ArrayLike, classes: int, rate: float, seed: int = 0) -> np.ndarray:
    """Return Rolnick et al.'s labels: `labels`, then wrong ones for copies, which make up the fraction `rate` of all.

    Index i of the result stands for sample i % len(labels). `classes` is the class count.
    """
    labels = np.asarray(labels)
    copied_labels = np.resize(labels, round(compute_copy_ratio(rate) * len(labels)))
    return np.concatenate([labels, corrupt(copied_labels, uniform(classes, 1), seed)])


def compute_copy_ratio(rate: float) -> float:
    """Return the number of wrongly labelled copies that dilution at `rate` adds for each clean sample."""
    if validate_rate(rate) > MAX_DILUTION_RATE:
        raise InvalidParameterError(
            f"dilution keeps the clean samples, so its rate is at most {MAX_DILUTION_RATE}; got {rate!r}"
        )
    return rate / (1 - rate)
