"""Camargo and Engel's experiments, each with their method and with the default one. `steps` is the selector's."""

from collections.abc import Callable
from functools import partial
from math import ceil
from typing import NamedTuple

import pandas as pd
from sklearn.model_selection import TimeSeriesSplit

from nlib._utils.array_cache import NamedArrays
from nlib.datasets.dataset import Dataset
from nlib.replication.feature_score.metrics import compute_ideal_distance, compute_metric_scores
from nlib.replication.feature_score.problems import Table, generate_henon, generate_linear, generate_xor_bits
from nlib.selection.nested import compute_test_error, nested
from nlib.selection.selector import FeatureScoreSelector

COMPARED_METHODS = ("paper", "sparse")
# The values that Camargo and Engel report. The error is in percent.
XOR_DISTANCE, XOR_REDUCED_ERROR = 0.288, 2.85
TEST_ROW_COUNT = 1000


class ExperimentResults(NamedTuple):
    """The tables that the claims are evaluated on."""

    xor_distances: pd.DataFrame
    linear_distances: pd.DataFrame
    xor: pd.DataFrame
    series: pd.DataFrame
    regression: pd.DataFrame


def load_or_compute_results(
    load_or_compute: Callable[..., NamedArrays], table_count: int, data: Dataset, steps: int | None = None
) -> ExperimentResults:
    """Run every experiment through a session's `load_or_compute`, on `table_count` synthetic tables and on `data`."""
    results = [
        load_or_compute(measure_distances, generate_xor_bits, "classification", table_count, steps=steps),
        load_or_compute(measure_distances, generate_linear, "regression", table_count, steps=steps),
        load_or_compute(measure_reductions, generate_xor_bits, table_count, steps=steps),
        load_or_compute(measure_reductions, generate_henon, ceil(table_count / 10), is_time_series=True, steps=steps),
        load_or_compute(run_nested_folds, data, steps=steps),
    ]
    return ExperimentResults(*map(pd.DataFrame, results))


def measure_distances(
    generate_table: Callable[[int], Table], task: str, table_count: int, steps: int | None = None
) -> pd.DataFrame:
    """Return the paper's Table 1 for `table_count` seeds of `generate_table`, whose target is for `task`.

    The result has a row for each table, and a column of distances for each selector method and each metric.
    """
    distances = []
    for seed in range(table_count):
        x, y = generate_table(seed)
        create_selector = partial(FeatureScoreSelector, 2, task=task, steps=steps, random_state=seed)
        scores = {method: create_selector(method=method).fit(x, y).scores_ for method in COMPARED_METHODS}
        scores |= compute_metric_scores(x, y)
        distances.append({name: compute_ideal_distance(values) for name, values in scores.items()})
    return pd.DataFrame(distances)


def measure_reductions(
    generate_table: Callable[..., Table], table_count: int, is_time_series: bool = False, steps: int | None = None
) -> pd.DataFrame:
    """Select inputs on `table_count` seeds of `generate_table`, with chronological folds if `is_time_series`.

    The result has a row for each table and method, with errors from the selector's own folds and on held-out rows.
    """
    train_count, cv = (300, TimeSeriesSplit()) if is_time_series else (100, None)
    results = []
    for seed in range(table_count):
        x, y = generate_table(seed, train_count + TEST_ROW_COUNT)
        x_train, y_train, x_test, y_test = x[:train_count], y[:train_count], x[train_count:], y[train_count:]
        for method in COMPARED_METHODS:
            create_selector = partial(FeatureScoreSelector, method=method, cv=cv, steps=steps, random_state=seed)
            reduced, full = (create_selector(size).fit(x_train, y_train) for size in (None, x.shape[1]))
            cv_errors = pd.Series(reduced.subset_errors_.mean(1), reduced.subset_sizes_)
            results.append(
                {
                    "table": seed,
                    "method": method,
                    "kept": reduced.n_features_,
                    "on top": reduced.ranking_[:2].max() == 2,
                    "all, own folds": cv_errors.iloc[-1],
                    "reduced, own folds": cv_errors[reduced.n_features_],
                    "all": compute_test_error(full, x_test, y_test),
                    "reduced": compute_test_error(reduced, x_test, y_test),
                }
            )
    return pd.DataFrame(results)


def run_nested_folds(data: Dataset, steps: int | None = None) -> pd.DataFrame:
    """Return the errors of `nested` on the regression table `data`: a row for each method and each of 10 folds."""
    create_selector = partial(
        FeatureScoreSelector, cv=5, sizes="geometric", task="regression", steps=steps, random_state=0
    )
    errors = {method: nested(create_selector(method=method), data.x, data.y, cv=10) for method in COMPARED_METHODS}
    return pd.concat(errors, names=["method"]).reset_index()
