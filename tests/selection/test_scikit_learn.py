"""The selector and its final model inside scikit-learn's tools."""

import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from nlib import FeatureScoreSelector

X = np.random.default_rng(0).normal(size=(120, 4))
FAST_PARAMS = {"steps": 60, "sizes": [1, 4], "random_state": 0}


@pytest.mark.slow
def test_estimator_checks_pass():
    results = check_estimator(FeatureScoreSelector(steps=10, repeats=2), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_grid_search_tunes_the_selector_in_a_pipeline():
    pipeline = make_pipeline(FeatureScoreSelector(**FAST_PARAMS), LogisticRegression())
    x = (X > 0).astype(int)
    search = GridSearchCV(pipeline, {"featurescoreselector__n_features_to_select": [1, 2]}, cv=2)
    search.fit(x, x[:, 0] + x[:, 1])
    assert search.best_score_ == 1 and search.best_estimator_[0].n_features_ == 2


@pytest.mark.parametrize(
    "y", [3 * X[:, 0] + X[:, 1], np.where(X[:, 0] > 0, "yes", "no")], ids=["regression", "classification"]
)
def test_permutation_importance_accepts_the_final_model(y):
    model = FeatureScoreSelector(4, **FAST_PARAMS).fit(X, y).estimator_
    importances = permutation_importance(model, X, y, random_state=0).importances_mean
    assert importances[0] > 0.3 and np.abs(importances[2:]).max() < 0.05


def test_clone_of_the_final_model_fits_other_data():
    model = FeatureScoreSelector(1, **FAST_PARAMS).fit(X, X[:, 0]).estimator_
    refitted_model = clone(model).fit(X, X[:, 2])
    assert refitted_model.score(X, X[:, 2]) == r2_score(X[:, 2], refitted_model.predict(X)) > 0.95
    assert model.score(X[:, :1], X[:, 0]) > 0.95


def test_metadata_routing_passes_groups():
    groups, selector = np.arange(120) // 10, FeatureScoreSelector(cv=GroupKFold(3), **FAST_PARAMS)
    expected = clone(selector).fit(X, X[:, 0], groups).subset_errors_
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(selector, Ridge()).fit(X, X[:, 0], groups=groups)
        scores = cross_validate(pipeline, X, X[:, 0], cv=GroupKFold(2), params={"groups": groups})["test_score"]
    assert np.array_equal(pipeline[0].subset_errors_, expected) and scores.min() > 0.95
