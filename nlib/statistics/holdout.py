"""Intervals for a score on held-out rows, which include the sampling error of those rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from nlib.statistics.intervals import CONFIDENCE_LEVEL, Estimate, estimate_mean


@dataclass(frozen=True)
class HoldoutDesign:
    """How a score in percent was measured, once in each of several repeats or folds.

    An interval adds two margins in quadrature: Student's over the repeats, widened for shared rows (Nadeau and Bengio,
    2003), and Wilson's for the test rows, so that the width is positive even if all repeats tie.
    """

    test_size: float = np.inf  # independent rows tested, over all repeats
    test_to_train_ratio: float = 0  # of one repeat's row counts; 0 if all repeats share one test set

    def estimate_score(self, percentages: ArrayLike) -> Estimate:
        """Return the mean of `percentages`, shape (repeat_count,), with an interval clipped to [0, 100]."""
        mean, half_width, repeat_count = self._estimate_over_repeats(percentages)
        below, above = np.hypot(half_width, self._compute_wilson_margins(mean))
        return Estimate(mean, float(np.maximum(0, mean - below)), float(np.minimum(100, mean + above)), repeat_count)

    def estimate_difference(self, differences: ArrayLike) -> Estimate:
        """Return the mean of `differences`, shape (repeat_count,), in points between two models on the same rows."""
        mean, half_width, repeat_count = self._estimate_over_repeats(differences)
        # The two models disagree on at least abs(mean) percent of the rows.
        margin = float(np.hypot(half_width, self._compute_wilson_margins(abs(mean)).max()))
        return Estimate(mean, mean - margin, mean + margin, repeat_count)

    def _estimate_over_repeats(self, values: ArrayLike) -> tuple[float, float, int]:
        mean, _, high, repeat_count = estimate_mean(values)
        return (
            mean,
            (high - mean) * np.sqrt(1 + repeat_count * self.test_to_train_ratio) if repeat_count > 1 else 0,
            repeat_count,
        )

    def _compute_wilson_margins(self, percentage: float) -> np.ndarray:
        """Return the distances from `percentage` to the lower and upper ends of Wilson's interval."""
        p, weight = np.clip(percentage / 100, 0, 1), stats.norm.ppf((1 + CONFIDENCE_LEVEL) / 2) ** 2 / self.test_size
        offset, radius = weight * (0.5 - p), np.sqrt(weight * p * (1 - p) + weight**2 / 4)
        return 100 * np.array([radius - offset, radius + offset]) / (1 + weight)


def compute_effective_size(class_sizes: np.ndarray, is_balanced: bool) -> float:
    """Return the sample size at which a proportion has the variance of the accuracy on `class_sizes` test rows.

    With `is_balanced`, that of the balanced accuracy. `class_sizes` has shape (class_count,).
    """
    sizes = class_sizes[class_sizes > 0]
    return float(len(sizes) ** 2 / (1 / sizes).sum() if is_balanced else sizes.sum())
