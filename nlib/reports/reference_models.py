"""The models that the report of `nlib select` compares: the selector's network, a linear model and a random forest."""

from math import ceil

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nlib.exceptions import InvalidDataError
from nlib.selection.nested import predict_with_scored_models
from nlib.selection.selector import FeatureScoreSelector

MAX_REFERENCE_ROWS = 5000
MAX_SPLIT_INPUTS = 100  # candidates at each split of a regression tree


def predict_with_network(
    selector: FeatureScoreSelector, y_train: np.ndarray, x_test: np.ndarray, balance_classes: bool
) -> np.ndarray:
    """Return the predictions of the fitted `selector`'s networks for `x_test`, shape (model_count, test_row_count).

    With `balance_classes`, they minimize the balanced error rate under the class frequencies of `y_train`.
    """
    if not balance_classes:
        return predict_with_scored_models(selector, x_test)
    x_test = selector.transform(x_test)
    return np.array([_predict_balanced(model, y_train, x_test) for model in selector.estimator_.list_scored_models()])


def predict_with_all_models(
    selector: FeatureScoreSelector, x_train: np.ndarray, y_train: np.ndarray, x_test: np.ndarray, balance_classes: bool
) -> dict[str, np.ndarray]:
    """Return predictions as `predict_with_network` does, by model, from the inputs that the fitted `selector` keeps.

    The keys are "" (its networks), "unweighted" (its networks without `balance_classes`), "linear" and "forest".
    """
    predictions = {"": predict_with_network(selector, y_train, x_test, balance_classes)}
    predictions["unweighted"] = predict_with_scored_models(selector, x_test) if balance_classes else predictions[""]
    is_classification = selector.estimator_.classes is not None
    rows = np.random.default_rng(0).permutation(len(y_train))[:MAX_REFERENCE_ROWS]
    if is_classification:  # a class that is missing from the sample could not be predicted
        rows = np.union1d(rows, np.unique(y_train, return_index=True)[1])
    x, y, x_test = selector.transform(x_train[rows]), y_train[rows], selector.transform(x_test)
    for name, model in _create_reference_models(is_classification, x.shape[1]).items():
        model = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), model)
        try:
            model.fit(x.astype(float), y)
            predicted = _predict_balanced(model, y, x_test) if balance_classes else model.predict(x_test)
        except ValueError as error:  # scikit-learn rejects inputs that overflow when scaled or cast to float32
            reason = str(error).partition("\n")[0]
            raise InvalidDataError(f"the inputs may be too large for the {name} reference model: {reason}") from error
        predictions[name] = predicted[None]
    return predictions


def _create_reference_models(is_classification: bool, input_count: int) -> dict[str, BaseEstimator]:
    if is_classification:
        return {"linear": LogisticRegression(max_iter=1000), "forest": RandomForestClassifier(random_state=0)}
    forest = RandomForestRegressor(max_features=min(MAX_SPLIT_INPUTS, ceil(input_count / 3)), random_state=0)
    return {"linear": RidgeCV(np.logspace(-6, 4, 21)), "forest": forest}


def _predict_balanced(model: BaseEstimator, y_train: np.ndarray, x_test: np.ndarray) -> np.ndarray:
    classes, class_sizes = np.unique(y_train, return_counts=True)
    return classes[(model.predict_proba(x_test) / class_sizes).argmax(1)]
