"""The 19 measures that Camargo and Engel's Table 1 compares with their score, and its distance to the ideal scores.

The paper only names them. Its ties suggest this interpretation: an input and the target, both scaled to [-1, 1], are
the two samples; a test scores by its p-value, and a coefficient by its signed value.
"""

import warnings
from collections.abc import Callable

import numpy as np
from scipy import stats
from sklearn.feature_selection import f_regression
from sklearn.preprocessing import minmax_scale


def _fit_least_squares(x: np.ndarray, y: np.ndarray) -> float:
    return x @ y / (x @ x)


def _run_variance_test(x: np.ndarray, y: np.ndarray) -> float:
    lower_tail = stats.f.cdf(x.var() / y.var(), len(x) - 1, len(y) - 1)
    return 2 * min(lower_tail, 1 - lower_tail)


def _run_sign_test(x: np.ndarray, y: np.ndarray) -> float:
    return stats.binomtest(int((x > y).sum()), max(1, int((x != y).sum()))).pvalue


# name: (the paper's distance, the score of one input x for the target y)
METRICS: dict[str, tuple[float, Callable[[np.ndarray, np.ndarray], float]]] = {
    "Mahalanobis": (1.697, lambda x, y: 2 * (x.mean() - y.mean()) ** 2 / (x.var(ddof=1) + y.var(ddof=1))),
    "generalised least squares": (2.121, _fit_least_squares),  # equals OLS, since no error covariance is given
    "ordinary least squares": (2.121, _fit_least_squares),
    "inner product": (2.121, np.dot),
    "covariance": (2.121, lambda x, y: np.cov(x, y)[0, 1]),
    "Kendall": (2.123, lambda x, y: stats.kendalltau(x, y).statistic),
    "Spearman": (2.123, lambda x, y: stats.spearmanr(x, y).statistic),
    "correlation": (2.123, lambda x, y: np.corrcoef(x, y)[0, 1]),
    "regression t-test": (2.808, lambda x, y: stats.linregress(x, y).pvalue),
    "regression F-test": (2.808, lambda x, y: f_regression(x[:, None], y)[1][0]),
    "Welch's test": (2.888, lambda x, y: stats.ttest_ind(x, y, equal_var=False).pvalue),
    "t-test": (2.888, lambda x, y: stats.ttest_ind(x, y).pvalue),
    "Wilcoxon": (2.946, lambda x, y: stats.wilcoxon(x, y, method="asymptotic").pvalue),
    "U-test": (2.959, lambda x, y: stats.mannwhitneyu(x, y, use_continuity=False).pvalue),
    "Kruskal-Wallis": (2.959, lambda x, y: stats.kruskal(x, y).pvalue),
    "sign test": (2.997, _run_sign_test),
    "chi-square": (3.020, lambda x, y: stats.chi2_contingency(stats.contingency.crosstab(x, y).count, False).pvalue),
    "variance test": (3.701, _run_variance_test),
    "Bartlett": (4.013, lambda x, y: stats.bartlett(x, y).pvalue),
}


def compute_metric_scores(x: np.ndarray, y: np.ndarray) -> dict[str, np.ndarray]:
    """Return, for each of METRICS, the scores [input_count] of `x` [row_count, input_count] for the target `y`."""
    x, y = minmax_scale(x.astype(float), (-1, 1)), minmax_scale(y.astype(float), (-1, 1))
    with warnings.catch_warnings(action="ignore"):  # SciPy warns of ties, and binary inputs have many
        return {name: np.array([metric(column, y) for column in x.T]) for name, (_, metric) in METRICS.items()}


def compute_ideal_distance(scores: np.ndarray, informative_count: int = 2) -> float:
    """Return the Euclidean distance from `scores` [input_count], scaled to [0, 1], to the ideal scores.

    Those are 1 for the first `informative_count` inputs and 0 for the rest.
    """
    return float(np.linalg.norm(minmax_scale(scores) - (np.arange(len(scores)) < informative_count)))
