"""Functions that the selector's tests share."""

import pytest

from nlib import FeatureScoreSelector
from nlib.selection.methods import METHODS

parametrize_methods = pytest.mark.parametrize("method", METHODS)


def fit_selector(x, y, n_features_to_select=None, groups=None, **params):
    return FeatureScoreSelector(n_features_to_select, **{"random_state": 0} | params).fit(x, y, groups)


def list_selected_indices(selector):
    return selector.get_support(indices=True).tolist()
