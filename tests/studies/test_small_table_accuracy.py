"""The defaults for small tables train long enough to reach the usual accuracy."""

import pytest
from sklearn import datasets

import nlib


@pytest.mark.slow
@pytest.mark.parametrize(("name", "min_accuracy"), [("iris", 0.93), ("wine", 0.96), ("breast_cancer", 0.96)])
def test_default_settings_reach_the_usual_accuracy(name, min_accuracy):
    runs = nlib.study(getattr(datasets, f"load_{name}")(return_X_y=True), rates=0, repeats=6, workers=1, progress=False)
    assert runs.test_accuracy.mean() >= min_accuracy
