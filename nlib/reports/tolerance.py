"""How much label noise a data set tolerates: statistics of the `runs` from `train_report_runs`.

A `metric` is the column "test_accuracy" or "balanced_accuracy".
"""

import numpy as np
import pandas as pd

from nlib.datasets.dataset import Dataset
from nlib.reports.data_summary import compute_distinct_fraction
from nlib.statistics.holdout import HoldoutDesign, compute_effective_size

DROP_THRESHOLD = 5  # accuracy points
BASELINE_SETTING = "plain network"


def build_holdout_design(
    data: Dataset, runs: pd.DataFrame, metric: str, copy_indices: np.ndarray | None
) -> HoldoutDesign:
    """Return how `metric` was measured in `runs` on `data`. `copy_indices` marks copies in the test data."""
    class_sizes = _count_test_rows(runs)
    size = compute_effective_size(class_sizes * compute_distinct_fraction(copy_indices), metric == "balanced_accuracy")
    if data.x_test is not None:
        return HoldoutDesign(size)
    fraction = class_sizes.sum() / len(data.y)
    # Each repeat draws its own test split, so together they cover more rows than one does.
    return HoldoutDesign(size * (1 - (1 - fraction) ** runs.repeat.nunique()) / fraction, fraction / (1 - fraction))


def compute_recalls(runs: pd.DataFrame) -> pd.DataFrame:
    """Return the recalls of the scored `runs`, shape (run_count, class_count); NaN for a class with no test rows."""
    matrices = runs.confusion.dropna()
    with np.errstate(invalid="ignore"):
        return pd.DataFrame([np.diag(matrix) / np.sum(matrix, axis=1) for matrix in matrices], matrices.index)


def compute_majority_baselines(data: Dataset, runs: pd.DataFrame) -> dict[str, float]:
    """Return each metric, in percent, of always predicting the majority class of `data` on the test rows of `runs`."""
    class_sizes = _count_test_rows(runs)
    return {
        "test_accuracy": float(100 * class_sizes[np.bincount(data.y).argmax()] / class_sizes.sum()),
        "balanced_accuracy": float((100 / compute_recalls(runs).count(axis=1)).mean()),
    }


def estimate_threshold_rate(curves: pd.DataFrame, design: HoldoutDesign) -> tuple[float, float, float]:
    """Return the noise rate at which the mean drop in `curves` first reaches DROP_THRESHOLD, and its interval.

    The result is (rate, low, high) in percent, with inf where the threshold is not reached. `design` gives the bounds.
    """
    drops = np.array(
        [design.estimate_difference(curves[0] - curves[rate])[:3] if rate else (0, 0, 0) for rate in curves]
    )
    # The lower bound of the drop reaches the threshold last.
    rate, high, low = (_interpolate_threshold_rate(curves.columns, column) for column in drops.T)
    return rate, low, high


def tabulate_classes(data: Dataset, runs: pd.DataFrame) -> pd.DataFrame:
    """Return each class's recall (%): `clean`, and its mean for each noise model. Largest `recall_drop` first."""
    recalls = 100 * compute_recalls(runs)
    is_noisy = (runs.rate > 0)[recalls.index]
    table = recalls[is_noisy].groupby(runs.noise, sort=False).mean().T
    table.insert(0, "clean", recalls[~is_noisy].mean())
    table = table.set_axis(list(data.names or data.classes)).dropna()
    table = table.assign(recall_drop=table.clean - table.iloc[:, 1:].mean(axis=1))
    return table.sort_values("recall_drop", ascending=False)


def tabulate_settings(runs: pd.DataFrame, metric: str, design: HoldoutDesign) -> pd.DataFrame:
    """Return each setting's mean over the noisy `runs`, in percent, with the highest `validation` accuracy first.

    `test` and `gain` are Estimates under `design` of `metric`, and of its difference from BASELINE_SETTING.
    """
    noisy_runs = runs[runs.rate > 0].fillna({"clean_validation": 0, metric: 0})
    means = 100 * noisy_runs.groupby(["setting", "repeat"], sort=False)[["clean_validation", metric]].mean()
    gains = means[metric].sub(means[metric][BASELINE_SETTING], level="repeat")
    validation = (
        means.clean_validation.groupby("setting", sort=False).mean().sort_values(ascending=False, kind="stable")
    )
    rows = [
        {
            "validation": accuracy,
            "test": design.estimate_score(means[metric][name]),
            "gain": design.estimate_difference(gains[name]),
        }
        for name, accuracy in validation.items()
    ]
    return pd.DataFrame(rows, validation.index)


def _count_test_rows(runs: pd.DataFrame) -> np.ndarray:
    """Return each class's mean number of test rows in a repeat."""
    return np.mean([np.sum(matrix, axis=1) for matrix in runs.groupby("repeat").confusion.first().dropna()], axis=0)


def _interpolate_threshold_rate(rates: pd.Index, drops: np.ndarray) -> float:
    if not (drops >= DROP_THRESHOLD).any():
        return np.inf
    index = int(np.argmax(drops >= DROP_THRESHOLD))
    return float(np.interp(DROP_THRESHOLD, drops[index - 1 : index + 1], rates[index - 1 : index + 1]))
