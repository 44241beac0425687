"""The selector's `cv`, `groups`, `scoring` and `sizes`."""

import numpy as np
import pytest
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut, TimeSeriesSplit

from nlib.exceptions import InvalidParameterError
from nlib.selection import folds
from tests.selection.helpers import fit_selector, list_selected_indices, parametrize_methods


def test_split_generator_is_equivalent_to_a_list(x):
    from_list, from_generator = (fit_selector(x, x[:, 0], cv=wrap(KFold(3).split(x)), steps=5) for wrap in (list, iter))
    assert np.array_equal(from_list.subset_errors_, from_generator.subset_errors_)
    assert from_generator.subset_errors_.shape == (5, 3)


def test_no_split_separates_a_group(x):
    groups = np.arange(120) // 15
    for cv in (4, GroupKFold(4)):
        assert not any(
            set(groups[train]) & set(groups[test]) for train, test in folds.create_splits(cv, x, x[:, 0], groups, 0)
        )
    assert list_selected_indices(fit_selector(x, x[:, 0], cv=GroupKFold(3), groups=groups, steps=60)) == [0]


def test_rows_that_no_fold_tests_have_nan_predictions(x):
    predictions = fit_selector(x, x[:, 0], cv=TimeSeriesSplit(3), steps=5).subset_predictions_
    assert np.isnan(predictions[:, :30]).all() and np.isfinite(predictions[:, 30:]).all()


def test_test_rows_do_not_leak_into_scaling_or_ranking(x):
    cv, y = [(np.arange(100), np.arange(100, 120))], x[:, 0] * x[:, 1]
    expected = fit_selector(x, y, cv=cv, steps=30).subset_predictions_
    x[-1] = y[-1] = 1e6
    actual = fit_selector(x, y, cv=cv, steps=30).subset_predictions_
    assert np.array_equal(actual[:, :-1], expected[:, :-1], equal_nan=True)


def test_restricted_splits_index_the_same_rows():
    rows, pairs = np.array([1, 4, 5, 8]), [([0, 1, 2, 5], [4, 6]), ([1, 4], [7]), (np.arange(9) < 5, np.arange(9) > 5)]
    restricted_rows = [[rows[indices].tolist() for indices in pair] for pair in folds.restrict_splits(pairs, rows)]
    assert restricted_rows == [[[1, 5], [4]], [[1, 4], [8]]]
    with pytest.raises(InvalidParameterError, match="cv"):
        folds.restrict_splits(pairs[1:2], rows)


@parametrize_methods
def test_errors_are_minus_the_scorer_value(x, method):
    y, params = np.where(x[:, 0] > 0, "yes", "no"), {"method": method, "repeats": 2, "cv": 3, "steps": 30}
    error_rates = fit_selector(x, y, **params).subset_errors_
    np.testing.assert_allclose(fit_selector(x, y, scoring="accuracy", **params).subset_errors_, error_rates - 1)
    assert fit_selector(x, y, scoring="roc_auc", **params).subset_errors_[0].max() < -0.98


def test_default_classification_loss_is_the_brier_score():
    x, y = np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) % 3

    def score_probabilities(model, x, y):
        return -brier_score_loss(y, model.predict_proba(x), labels=[0, 1, 2])

    expected = fit_selector(x, y, cv=KFold(3), steps=20, scoring=score_probabilities).subset_errors_
    np.testing.assert_allclose(fit_selector(x, y, cv=KFold(3), steps=20).subset_losses_, expected)


def test_size_with_nan_score_is_never_selected(x):
    def score_only_three_inputs(model, x, y):
        return -100.0 if x.shape[1] == 3 else np.nan

    assert fit_selector(x, x[:, 0], scoring=score_only_three_inputs, steps=2).n_features_ == 3
    with pytest.raises(InvalidParameterError, match="scoring"), pytest.warns(match="R\\^2"):
        fit_selector(x[:12], x[:12, 0], scoring="r2", cv=LeaveOneOut(), steps=2)


def test_smallest_sufficient_size_is_selected(x):
    assert fit_selector(x, x[:, 0], sizes=[2, 4], steps=100).n_features_ == 2
