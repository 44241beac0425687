"""Whether a target holds classes or measurements."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nlib._utils.validation import validate_choice
from nlib.exceptions import InvalidDataError

TASKS = ("auto", "classification", "regression")
MAX_UNNUMBERED_CLASSES = 20  # more distinct integers are measurements, unless they are consecutive from 0 or 1
MAX_ORDER_SCORE, MAX_ORDER_CELLS = 3, 5_000_000  # a z-score, and the input values sampled to compute it


class AmbiguousTaskError(InvalidDataError):
    """A target may hold classes or measurements. The arguments are its name and its sorted distinct values."""

    def __str__(self) -> str:
        name, values = self.args
        return (
            f"{name} holds {len(values):,} integers from {values[0]:.0f} to {values[-1]:.0f}, which may be classes or "
            "measurements; set task (--task) to 'classification' or 'regression'"
        )


def encode_target(target: ArrayLike, task: str = "auto", x: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Return (class indices, sorted classes) for `target` [row_count], or for regression (its values, an empty array).

    With task="auto", many consecutive integers are classes, as in scikit-learn, unless the inputs `x` vary smoothly
    with them.
    """
    if task == "auto" and is_categorical(target):
        task = "classification"
    if (y := np.asarray(target)).dtype == object:
        y = np.asarray(pd.Series(y).infer_objects())
    if pd.isna(y).any():
        raise InvalidDataError(f"row {pd.isna(y).argmax()} (counting from 0) has no target")
    if y.dtype == object and len({isinstance(label, str) for label in y}) > 1:
        raise InvalidDataError(
            "y mixes strings with other types, so '1' and 1 would be two classes; convert y to one type"
        )
    is_numeric = y.dtype.kind in "iuf"
    if is_numeric and not np.isfinite(y).all():
        raise InvalidDataError(f"row {np.isinf(y).argmax()} (counting from 0) has an infinite target")
    if validate_choice("task", task, TASKS) == "regression" and not is_numeric:
        raise InvalidDataError(f"task='regression' needs a target of numbers; got {y[:1].tolist()[0]!r}")
    try:
        codes, classes = pd.factorize(y, sort=True)
    except TypeError as error:
        raise InvalidDataError(f"y must hold labels that can be hashed and sorted: {error}") from None
    if task == "auto" and is_numeric:
        inferred_task = infer_task(classes)
        if inferred_task is None and x is not None and _compute_order_score(x, codes) > MAX_ORDER_SCORE:
            raise AmbiguousTaskError("y", classes)
        task = inferred_task or "classification"
    if task == "regression":
        return y.astype(np.float64), np.array([])
    return codes.astype(np.int64), np.asarray(classes)


def is_categorical(target: object) -> bool:
    """Whether `target` has pandas' categorical dtype."""
    return isinstance(getattr(target, "dtype", None), pd.CategoricalDtype)


def infer_task(distinct_values: np.ndarray) -> str | None:
    """Return the task that a numeric target's sorted `distinct_values` imply, or None if they fit both."""
    if (distinct_values != distinct_values.round()).any():
        return "regression"
    if len(distinct_values) <= MAX_UNNUMBERED_CLASSES:
        return "classification"
    is_consecutive = distinct_values[0] in (0, 1) and np.ptp(distinct_values) == len(distinct_values) - 1
    return None if is_consecutive else "regression"


def _compute_order_score(x: np.ndarray, codes: np.ndarray) -> float:
    """A z-score for how much closer the mean inputs of consecutive classes are than under random numberings."""
    row_stride = 1 + x.size // MAX_ORDER_CELLS
    inputs = pd.DataFrame(x[::row_stride], dtype=float)
    centroids = ((inputs - inputs.mean()) / inputs.std()).groupby(codes[::row_stride]).mean().fillna(0).to_numpy()
    rng = np.random.RandomState(0)
    orders = [np.arange(len(centroids)), *(rng.permutation(len(centroids)) for _ in range(50))]
    observed, *shuffled = (np.square(np.diff(centroids[order], axis=0)).sum() for order in orders)
    return float((np.mean(shuffled) - observed) / (np.std(shuffled) + 1e-9))
