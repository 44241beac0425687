"""`nlib.train`, and the model that it returns."""

import numpy as np
import pandas as pd
import pytest

import nlib
from nlib.exceptions import InvalidDataError


def test_train_returns_the_network_that_study_trains(table):
    frame, labels = pd.DataFrame(table.x).add_prefix("x"), np.array(["ant", "bee", "cat"])[table.y]
    model = nlib.train((frame, labels), 32, rate=0.2, repeat=1, patience=5)
    run = nlib.study(table, 32, rates=0.2, repeats=[1], patience=5, progress=False).iloc[0]
    assert (model.result["key"], model.result["confusion"]) == (run.key, run.confusion)
    assert (model.predict(frame) == labels).mean() > 0.75
    np.testing.assert_array_equal(model.predict_proba(frame), model.predict_proba(frame.iloc[:, ::-1]))
    with pytest.raises(InvalidDataError, match=r"\b12\b.*\b3\b"):
        model.predict(table.x[:, :3])


def test_predictions_reproduce_recorded_test_accuracy(digits):
    model = nlib.train(digits, "30-20", max_epochs=3, precision="fp32")
    accuracy = (model.predict(digits.x_test.reshape(-1, 28, 28)) == digits.y_test).mean()
    assert accuracy == pytest.approx(model.result["test_accuracy"], abs=0.001)
