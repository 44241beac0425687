"""Scaling and imputation are fitted on the training rows only."""

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from torch import float32

import nlib
from nlib.datasets.scaling import Scaler


@pytest.mark.parametrize(
    ("scaling", "reference"), [("standard", StandardScaler()), ("unit", MinMaxScaler()), ("4", MinMaxScaler((0, 4)))]
)
def test_scaling_equals_scikit_learn_fitted_on_training_rows(table, scaling, reference):
    x = np.c_[table.x, np.full(500, 0.1), 1.7e9 + np.arange(500)]  # a constant, and a timestamp
    data, rows = nlib.load((x, table.y)), np.arange(300)
    scaled = Scaler.fit(data, rows, scaling)(data.x, np.arange(14), float32)
    np.testing.assert_allclose(scaled, reference.fit(x[rows]).transform(x), atol=1e-5)


@pytest.mark.parametrize(("scaling", "upper_bound"), [("raw", 255), ("unit", 1), ("16", 16)])
def test_pixels_share_one_scale(digits, scaling, upper_bound):
    scaled = Scaler.fit(digits, np.arange(5), scaling)(digits.x, np.arange(784), float32)
    np.testing.assert_allclose(scaled, digits.x / 255 * upper_bound, rtol=1e-6)


def test_imputation_and_indicators_are_fitted_on_training_rows():
    data = nlib.load(pd.DataFrame({"n": [1, 3, np.nan, 100], "c": list("abac"), "y": [0, 1, 0, 1]}), "y")
    scaled = Scaler.fit(data, np.arange(3), "standard")(data.x, np.arange(4), float32)
    assert scaled.tolist() == [[-1, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 0], [98, 0, 0, 0]]
