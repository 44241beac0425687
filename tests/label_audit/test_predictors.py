"""Held-out scores, against scikit-learn's ridge regression refitted without each row or fold."""

import numpy as np
import pytest
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge

from nlib.label_audit import predictors
from nlib.label_audit.predictors import HoldoutAssignment, KernelRidge, SubsampledForest


def create_problem(groups):
    rng = np.random.RandomState(0)
    features = rng.randn(len(groups), 8).astype(np.float32)
    targets = np.eye(3, dtype=np.float32)[(features[:, :3] + 0.3 * rng.randn(len(groups), 3)).argmax(1)]
    return features, targets, HoldoutAssignment.from_groups(groups, rng)


def test_held_out_scores_equal_a_refit_without_the_row_or_its_fold(monkeypatch):
    monkeypatch.setattr(predictors, "PENALTIES", (0.5,))
    features, targets, holdout = create_problem(np.r_[np.arange(30), 30 + np.arange(30) // 3])
    ridge = KernelRidge(features, targets, holdout, landmark_count=60, sharpness=1)
    scores = ridge.refit_targets(targets)
    mapped = Nystroem(gamma=1 / (2 * features.var(0).sum()), n_components=60, random_state=0).fit_transform(features)
    for row, fold in enumerate(holdout.folds):
        is_seen = np.arange(60) != row if fold < 0 else holdout.folds != fold
        expected = Ridge(0.5).fit(mapped[is_seen], targets[is_seen]).predict(mapped[[row]])[0]
        np.testing.assert_allclose(scores[row], expected, atol=5e-3)


@pytest.mark.parametrize("group_size", [2, 50])
@pytest.mark.parametrize("kind", ["kernel", "forest"])
def test_a_group_is_scored_without_its_own_targets_inside_and_outside_the_fitted_rows(kind, group_size):
    groups = np.arange(200) // group_size
    features, targets, holdout = create_problem(groups)
    if kind == "kernel":
        predictor = KernelRidge(features, targets, holdout, landmark_count=30, sharpness=1)
    else:
        predictor = SubsampledForest(features, targets, holdout, np.random.RandomState(0))
    scores = predictor.refit_targets(targets)
    np.testing.assert_allclose(predictor.predict_rows(features, holdout), scores, atol=2e-3)
    rows = np.flatnonzero(groups == 0)
    changed_targets = targets.copy()
    changed_targets[rows] = np.roll(targets[rows], 1, axis=1)
    changed_scores = predictor.refit_targets(changed_targets)
    np.testing.assert_allclose(changed_scores[rows], scores[rows], atol=1e-4)
    assert np.abs(changed_scores - scores).max() > 1e-3
