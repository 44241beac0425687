"""Which classes the inputs tell apart better than chance. A disagreement among the others is no evidence of an error.

`scores` [class_count, row_count] are held-out predictions of the given `labels` [row_count], of which
`design_effect` count as one observation.
"""

import numpy as np
from scipy.stats import rankdata

from nlib.label_audit.noise_fit import sum_by_label

MIN_CLASS_SIZE, MIN_Z_SCORE = 10, 2.0


def estimate_design_effect(labels: np.ndarray, groups: np.ndarray) -> float:
    """Return Kish's design effect of `labels`: 1 for independent rows, and the group size if `groups` decide them."""
    group_sizes, cell_sizes = (
        np.unique(keys, return_counts=True)[1] for keys in (groups, groups * (labels.max() + 1) + labels)
    )
    pair_count, chance = group_sizes @ (group_sizes - 1), np.square(np.bincount(labels) / len(labels)).sum()
    excess_agreements = cell_sizes @ (cell_sizes - 1) - chance * pair_count
    return float(1 + max(0, excess_agreements) / max(1 - chance, 1e-9) / len(labels))


def find_predictable_classes(scores: np.ndarray, labels: np.ndarray, design_effect: float) -> np.ndarray:
    """Return whether each class has enough rows, and its scores rank those above the others (Mann-Whitney)."""
    row_count, sizes = len(labels), np.bincount(labels, minlength=len(scores))
    rank_sums = np.array([rankdata(values)[labels == index].sum() for index, values in enumerate(scores)])
    deviations = np.sqrt(design_effect * sizes * (row_count - sizes) * (row_count + 1) / 12)
    is_predictable = rank_sums - sizes * (row_count + 1) / 2 > MIN_Z_SCORE * deviations
    return np.asarray(is_predictable & (sizes >= MIN_CLASS_SIZE))


def find_distinguishable_pairs(scores: np.ndarray, labels: np.ndarray, design_effect: float) -> np.ndarray:
    """Return [class_count, class_count]: whether two classes' difference in score separates their rows (Welch)."""
    sizes = np.bincount(labels, minlength=len(scores)).clip(min=1)
    margins = scores[labels, np.arange(len(labels))] - scores
    means = sum_by_label(margins, labels) / sizes  # [other class, label]
    squared_errors = (sum_by_label(margins**2, labels) / sizes - means**2).clip(min=0) / sizes
    return np.asarray(means + means.T > MIN_Z_SCORE * np.sqrt(design_effect * (squared_errors + squared_errors.T)))
