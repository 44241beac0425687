"""Transition matrices [class_count, class_count], with true classes as rows and observed classes as columns."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from nlib._utils.validation import is_number, validate_integer, validate_rate
from nlib.exceptions import InvalidParameterError


def scaled(matrix: ArrayLike, rate: float) -> np.ndarray:
    """Return the matrix that, with probability `rate`, draws a label anew from its row of `matrix`.

    Rate 1 gives `matrix` itself.
    """
    matrix, rate = validate_transition_matrix(matrix), validate_rate(rate)
    return (1 - rate) * np.eye(len(matrix)) + rate * matrix


def uniform(classes: int, rate: float) -> np.ndarray:
    """Return the matrix that, with probability `rate`, gives a label one of the *other* `classes` - 1 classes."""
    return structured(classes, rate, delta=0)


def flip(classes: int, pairs: Mapping[int, int], rate: float) -> np.ndarray:
    """Return the matrix for `classes` classes that, with probability `rate`, turns label a into `pairs[a]`.

    All pairs act at once, on the true labels.
    """
    matrix = np.eye(validate_integer("classes", classes, minimum=2))
    for true, observed in dict(pairs).items():
        if true == observed or true not in range(classes) or observed not in range(classes):
            raise InvalidParameterError(
                f"pairs must join two different classes from 0 to {classes - 1}; got {true!r}: {observed!r}"
            )
        matrix[true, [true, observed]] = 0, 1
    return scaled(matrix, rate)


def structured(classes: int, rate: float, delta: float = 0.5, order: ArrayLike | None = None) -> np.ndarray:
    """Return Rolnick et al.'s matrix for `classes` classes, which changes a label with probability `rate`.

    delta: a wrong label's weight starts at 1 and falls by this much for each step in `order`. So 0 is uniform noise,
        and 1 always takes the first.
    order: [classes, classes - 1]; row a lists the classes other than a. By default a + 1, a + 2, ..., cyclically.
    """
    classes = validate_integer("classes", classes, minimum=2)
    if not is_number(delta) or not 0 <= delta <= 1:
        raise InvalidParameterError(f"delta must be from 0 to 1; got {delta!r}")
    true = np.arange(classes)[:, None]
    other_classes = (true + np.arange(1, classes)) % classes
    order = other_classes if order is None else np.asarray(order)
    if not np.array_equal(np.sort(order), np.sort(other_classes)):
        raise InvalidParameterError(f"row a of order must list the {classes - 1} classes other than a, each once")
    weights, matrix = (1 - delta * np.arange(classes - 1)).clip(min=0), np.zeros((classes, classes))
    matrix[true, order] = weights / weights.sum()
    return scaled(matrix, rate)


def majority(sizes: ArrayLike, rate: float) -> np.ndarray:
    """Return Nettleton et al.'s matrix: uniform noise at `rate` on the class with the largest of `sizes` alone."""
    matrix, largest_class = np.eye(np.size(sizes)), np.argmax(sizes)
    matrix[largest_class] = uniform(len(matrix), 1)[largest_class]
    return scaled(matrix, rate)


def confusion(table: ArrayLike, rate: float) -> np.ndarray:
    """Return Algan and Ulusoy's matrix: with probability `rate` a label changes, in proportion to a model's errors.

    `table` is that model's confusion matrix. A class without errors gets uniform noise.
    """
    error_counts = np.array(table, float)
    np.fill_diagonal(error_counts, 0)
    error_counts = np.where(error_counts.any(1, keepdims=True), error_counts, uniform(len(error_counts), 1))
    return scaled(error_counts / error_counts.sum(1, keepdims=True), rate)


def count_transitions(true: np.ndarray, observed: np.ndarray, class_count: int) -> np.ndarray:
    """Return [class_count, class_count]: how often each of the labels `true` came with each of `observed`."""
    return np.bincount(true * class_count + observed, minlength=class_count**2).reshape(class_count, class_count)


def is_past_tipping_point(transitions: np.ndarray) -> bool:
    """Whether some class keeps its label no more often than it gets another. `transitions` may hold counts."""
    largest_off_diagonal = (transitions - np.diag(transitions.diagonal())).max(1)
    return bool(((largest_off_diagonal >= transitions.diagonal()) & (largest_off_diagonal > 0)).any())


def validate_transition_matrix(values: ArrayLike) -> np.ndarray:
    """Return `values` as a float array, if it is square and each row is a probability distribution."""
    try:
        matrix = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InvalidParameterError(f"a transition matrix must hold rows of numbers; got {values!r}") from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InvalidParameterError(f"a transition matrix must be square; got shape {matrix.shape}")
    if not (matrix >= 0).all():
        raise InvalidParameterError(f"a transition matrix must hold probabilities; got {matrix[~(matrix >= 0)][0]}")
    row_sums = matrix.sum(axis=1)
    if not np.allclose(row_sums, 1):
        if np.allclose(matrix.sum(axis=0), 1):
            raise InvalidParameterError(
                "the matrix's columns sum to 1, but its rows (the true classes) must: transpose it"
            )
        row = np.abs(row_sums - 1).argmax()
        raise InvalidParameterError(
            f"each row of a transition matrix must sum to 1; row {row} sums to {row_sums[row]:g}"
        )
    return matrix
