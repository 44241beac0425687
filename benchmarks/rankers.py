"""Feature rankers. Each takes (x, y, keep_count, seed) and returns a score for every input. Integer y holds classes."""

import numpy as np
from lassonet import LassoNetClassifier, LassoNetRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import f_classif, f_regression
from sklearn.linear_model import LassoCV, LogisticRegressionCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import scale
from skrebate import ReliefF

from nlib import FeatureScoreSelector


def has_classes(y):
    """Whether the target `y` is integer, and so holds classes."""
    return y.dtype.kind == "i"


def score_with_selector(x, y, keep_count, seed):
    """The feature scores of nlib's default method."""
    task = "classification" if has_classes(y) else "regression"
    return FeatureScoreSelector(keep_count, task=task, random_state=seed).fit(x, y).scores_


def score_with_f_test(x, y, keep_count, seed):
    """The univariate F statistics."""
    return np.nan_to_num((f_classif if has_classes(y) else f_regression)(x, y)[0])


def score_with_lasso(x, y, keep_count, seed):
    """The coefficients' norm at the cross-validated penalty. The F-test orders the inputs whose coefficient is 0."""
    if has_classes(y):
        model = LogisticRegressionCV(
            Cs=np.geomspace(0.003, 3, 13), l1_ratios=[1], solver="liblinear", scoring="neg_log_loss", random_state=seed
        )
        estimators = OneVsRestClassifier(model).fit(scale(x), y).estimators_
        coefficients = np.vstack([estimator.coef_ for estimator in estimators])
    else:
        coefficients = LassoCV(max_iter=5000).fit(scale(x), scale(y)).coef_[None]
    return np.linalg.norm(coefficients, axis=0) + 1e-14 * score_with_f_test(x, y, keep_count, seed)


def score_with_forest(x, y, keep_count, seed):
    """The impurity importances of a random forest."""
    forest = RandomForestClassifier(200) if has_classes(y) else RandomForestRegressor(200, max_features=1 / 3)
    return forest.set_params(random_state=seed).fit(x, y).feature_importances_


def score_with_lassonet(x, y, keep_count, seed):
    """The number of steps of the regularisation path at which each input is selected."""
    model = (LassoNetClassifier if has_classes(y) else LassoNetRegressor)(
        hidden_dims=(32, 32), n_iters=(30, 30), batch_size=64, lambda_start=3.2768,
        verbose=0, random_state=seed, torch_seed=seed,
    )  # fmt: skip
    path = model.path(scale(x).astype(np.float32), y if has_classes(y) else scale(y), disable_lambda_warning=True)
    return np.sum([step.selected.numpy() for step in path], axis=0)


def score_with_relieff(x, y, keep_count, seed):
    """The ReliefF importances."""
    return ReliefF(n_neighbors=min(100, len(y) // 10)).fit(x, y).feature_importances_


SIMPLE_PEERS = {"F-test": score_with_f_test, "lasso": score_with_lasso, "forest": score_with_forest}
SLOW_PEERS = {"ReliefF": score_with_relieff, "LassoNet": score_with_lassonet}
RANKERS = {"nlib": score_with_selector} | SIMPLE_PEERS | SLOW_PEERS
