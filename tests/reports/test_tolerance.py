"""The statistics behind the report of `nlib study`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

import nlib
from nlib.datasets.splitting import split_rows
from nlib.reports.tolerance import BASELINE_SETTING, compute_recalls, estimate_threshold_rate, tabulate_settings
from nlib.statistics.holdout import HoldoutDesign


def test_settings_are_ranked_by_validation_accuracy_only():
    runs = pd.DataFrame(
        {"setting": name, "repeat": repeat, "rate": 0.2, "clean_validation": accuracy, "test_accuracy": 1 - accuracy}
        for name, accuracy in ((BASELINE_SETTING, 0.6), ("other", 0.7))
        for repeat in range(2)
    )
    table = tabulate_settings(runs, "test_accuracy", HoldoutDesign())
    assert table.index[0] == "other" and table.gain.iloc[0].mean == pytest.approx(-10)


def test_threshold_rate_is_interpolated():
    curves = pd.DataFrame({0: [90, 80], 10: [88, 78], 30: [82, 72]})
    assert estimate_threshold_rate(curves, HoldoutDesign()) == (20, 20, 20)
    assert estimate_threshold_rate(curves[[0, 10]], HoldoutDesign())[0] == np.inf
    rate, low, high = estimate_threshold_rate(curves, HoldoutDesign(1000))
    assert low < rate < high


def test_balanced_accuracies_match_scikit_learn(table):
    model = nlib.train(table, 8, rate=0.3, max_epochs=2)
    validation_accuracy, test_accuracy = (
        balanced_accuracy_score(table.y[rows], model.predict(table.x[rows]))
        for rows in split_rows(table, 0, 0, 0.1)[1:3]
    )
    assert model.result["true_val_balanced_accuracy"] == pytest.approx(validation_accuracy, abs=1e-5)
    assert compute_recalls(pd.DataFrame([model.result])).mean(axis=1)[0] == pytest.approx(test_accuracy)
